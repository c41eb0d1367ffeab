#include "report/packing.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <zlib.h>

#include "common/json_string.hpp"

namespace larder::cli {

void ChartData::add(const ReadingView& reading) {
  constexpr size_t shown_bytes = 2000;
  series.add(reading);
  if (reading.ts < newest_ts) return;
  newest_ts = reading.ts;
  newest_text = reading.payload.substr(0, shown_bytes);
  if (reading.payload.size() > shown_bytes) newest_text += "\u2026";
}

std::string ChartData::facts_as_json(std::string_view lane) const {
  std::vector<std::string> keys;
  for (const std::string& key : series.keys()) keys.push_back(as_json_string(key));
  return fmt::format(R"("name":{},"newest":{},"keys":[{}],"more_keys":{},"thinned":{})", as_json_string(lane),
                     as_json_string(newest_text), fmt::join(keys, ","), series.has_more_keys(), series.is_thinned());
}

std::string deflated_base64(const std::string& text) {
  constexpr int level = 4;  // higher levels take several times as long on digits, and save little
  uLongf size = compressBound(text.size());
  std::vector<Bytef> deflated(size);
  if (compress2(deflated.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size(), level) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string base64((size + 2) / 3 * 4, '=');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(base64.data()), deflated.data(), static_cast<int>(size));
  return base64;
}

std::string thinned_to_fit(const std::vector<Series*>& all, size_t max_bytes,
                           const std::function<std::string()>& write) {
  for (;;) {
    std::string json = write();
    if (json.size() <= max_bytes) return json;
    // A thinned point has two values for a reading's one, so keeping more than half saves nothing.
    const double share = std::clamp(static_cast<double>(max_bytes) / static_cast<double>(json.size()), 0.1, 0.5);
    size_t largest = 0;
    for (const Series* series : all) largest = std::max(largest, series->points().size());
    bool has_shrunk = false;
    for (Series* series : all) has_shrunk |= 2 * series->points().size() > largest && series->shrink(share);
    if (!has_shrunk) return json;
  }
}

}  // namespace larder::cli
