// The program behind tools/measure node: a default node on 256 KiB takes real readings, 15 minutes apart.
// Its argument is the folder that holds them.
#include <fstream>
#include <iostream>

#include "measure/gateway.hpp"
#include "measure/interleaving.hpp"
#include "measure/node_rig.hpp"

namespace {

using namespace larder::measure;  // NOLINT(google-build-using-namespace)

template <class Integer>
Integer scaled(const Json& value, double factor, Integer none = 0) {
  return value.is_null() ? none : static_cast<Integer>(std::llround(value.get<double>() * factor));
}

struct Teros {
  int32_t moisture_raw = 0;  // hundredths
  int16_t temp_c = 0;
  uint16_t ec_us_cm = 0;
  uint16_t battery_v = 0;

  static Teros from(const Json& values) {
    return {scaled<int32_t>(values["moisture_raw"], 100, -1), scaled<int16_t>(values["temp_c"], 10),
            scaled<uint16_t>(values["ec_us_cm"], 1), scaled<uint16_t>(values["battery_v"], 100)};
  }

  void describe(larder::Fields& fields) const {
    fields.fixed("moisture_raw", moisture_raw, 2, larder::none_if(-1));
    fields.fixed("temp_c", temp_c, 1);
    fields.integer("ec_us_cm", ec_us_cm);
    fields.fixed("battery_v", battery_v, 2);
  }
};

struct Hobo {
  struct Column {
    const char* name;
    uint8_t decimals;
  };
  static constexpr std::array<Column, 10> columns = {{{"soil_temp_1_c", 3},
                                                      {"soil_temp_2_c", 3},
                                                      {"soil_temp_3_c", 3},
                                                      {"soil_temp_4_c", 3},
                                                      {"soil_temp_5_c", 3},
                                                      {"soil_temp_6_c", 3},
                                                      {"water_1", 4},
                                                      {"water_2", 4},
                                                      {"air_temp_c", 3},
                                                      {"humidity_pct", 1}}};

  std::array<uint16_t, columns.size()> values{};

  static Hobo from(const Json& json) {
    Hobo hobo;
    for (size_t i = 0; i < columns.size(); ++i)
      hobo.values.at(i) = scaled<uint16_t>(json[columns.at(i).name], std::pow(10, columns.at(i).decimals));
    return hobo;
  }

  void describe(larder::Fields& fields) const {
    for (size_t i = 0; i < columns.size(); ++i) fields.fixed(columns.at(i).name, values.at(i), columns.at(i).decimals);
  }
};

// The text of each line's values, as it is spelt there.
std::vector<std::string> read_values(const std::string& path) {
  constexpr std::string_view key = R"("values":)";
  std::ifstream file(path);
  std::vector<std::string> texts;
  for (std::string line; std::getline(file, line);) {
    const size_t start = line.find(key) + key.size();
    texts.push_back(line.substr(start, line.rfind('}') - start));
  }
  if (texts.empty()) throw std::runtime_error("cannot read " + path);
  return texts;
}

template <class Struct>
Json figures(const std::vector<std::string>& texts, bool as_struct, const larder::Encoder& encoder) {
  const auto rig = [&] {
    return std::make_unique<NodeRig<Struct>>(
        [&texts, as_struct](larder::Node<Struct>& node, size_t i) {
          const std::string& text = texts[i % texts.size()];
          return as_struct ? node.append(Struct::from(Json::parse(text))) : node.append_json(text.c_str());
        },
        encoder);
  };
  Json result = rig()->online(texts.size());
  result.update(rig()->wakes(1000));
  result.update(rig()->backlog());
  result["capacity_asleep"] = rig()->capacity_asleep();
  return result;
}

template <class Struct>
Json on_both_wires(const std::vector<std::string>& texts, bool as_struct) {
  return {{"json", figures<Struct>(texts, as_struct, larder::larder_encoder())},
          {"compact", figures<Struct>(texts, as_struct, larder::compact_encoder())}};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: node DATA_FOLDER");
  const auto teros = read_values(std::string(argv[1]) + "/soil-teros.jsonl");
  const auto hobo = read_values(std::string(argv[1]) + "/soil-hobo.jsonl");
  std::cout << Json{{"teros_struct", on_both_wires<Teros>(teros, true)},
                    {"teros_json", on_both_wires<Teros>(teros, false)},
                    {"hobo_struct", on_both_wires<Hobo>(hobo, true)},
                    {"hobo_json", on_both_wires<Hobo>(hobo, false)},
                    {"interleaving", interleaving(teros, hobo)},
                    {"gateway_week",
                     {{"json", gateway_week(larder::larder_encoder())},
                      {"compact", gateway_week(larder::compact_encoder())}}}}
            << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
