// JSON objects of a few shapes, whose values are spelt in every way that JSON allows. Some bytes steer the choices.
#pragma once

#include <array>
#include <larder/reading/reading.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace larder::test {

inline std::string_view text_of(const Reading& reading) {
  return {static_cast<const char*>(reading.data), reading.size};
}

class TextMaker {
 public:
  explicit TextMaker(std::string_view steering) : steering_(steering) {}

  [[nodiscard]] bool has_more() const { return !steering_.empty(); }

  std::string object() {
    static constexpr std::array<std::string_view, 5> shapes = {R"({"a":%,"b":%,"c":%})", R"({"a":%,"b":%,"c":%})",
                                                               R"({ "k\"1:" : [%, %,{"x":%}] , "": %})", R"({"a":%})",
                                                               "{}"};
    std::string text;
    for (const char character : pick(shapes)) text += character == '%' ? value() : std::string(1, character);
    return text;
  }

 private:
  size_t below(size_t limit) {
    if (steering_.empty()) return 0;
    const auto byte = static_cast<unsigned char>(steering_.front());
    steering_.remove_prefix(1);
    return byte % limit;
  }

  template <size_t Count>
  std::string_view pick(const std::array<std::string_view, Count>& choices) {
    return choices.at(below(Count));
  }

  std::string digits(size_t most) {
    std::string text(1 + below(most), '0');
    for (char& digit : text) digit = static_cast<char>('0' + below(10));
    return text;
  }

  std::string value() {
    static constexpr std::array<std::string_view, 14> odd = {"null",
                                                             "true",
                                                             "false",
                                                             "0",
                                                             "-0",
                                                             "-0.0",
                                                             "0.000",
                                                             "1e999",
                                                             "1E+2",
                                                             "-999999999999999999",
                                                             "9223372036854775808",
                                                             R"("")",
                                                             R"("a\\")",
                                                             "\"\\\":\xC3\xA9\""};
    const size_t kind = below(8);
    if (kind == 0) return std::string(pick(odd));
    if (kind == 1) return '"' + std::string(below(60), 'x') + digits(4) + '"';
    const size_t most = kind == 2 ? 45 : 3;
    std::string text = below(3) == 0 ? "-" : "";
    text += below(4) == 0 ? "0" : '1' + digits(most);
    return below(2) == 0 ? text : text + '.' + digits(most);
  }

  std::string_view steering_;
};

inline std::vector<std::string> texts_from(std::string_view steering) {
  std::vector<std::string> texts;
  for (TextMaker maker(steering); maker.has_more() && texts.size() < 100;) texts.push_back(maker.object());
  return texts;
}

}  // namespace larder::test
