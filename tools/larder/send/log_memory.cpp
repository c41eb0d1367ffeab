#include "send/log_memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

namespace larder::cli {
namespace {

// References to what is kept of each, in the order in which it is kept.
template <class Place>
auto fields_of_place(Place& place) {
  return std::tie(place.changed_ns, place.mark.offset, place.mark.line, place.mark.is_in_array, place.head_crc,
                  place.tail_crc, place.size);
}

template <class File>
auto fields_of_known_file(File& file) {
  return std::tuple_cat(std::tie(file.number, file.kind, file.rest, file.is_log, file.is_gone, file.place.file_id),
                        fields_of_place(file.place));
}

}  // namespace

// Each reading carries one, and their size sets how many share a sync.
std::string KnownFile::text_of(uint64_t number, const LogPlace& place) {
  return std::apply(
      [number](auto... field) { return fmt::format("{:x} {:x} {:x} {:x} {:d} {:x} {:x} {:x}", number, field...); },
      fields_of_place(place));
}

std::optional<LogMemory> LogMemory::of_place(const std::string& place) {
  const size_t line_end = place.find('\n');
  if (line_end == std::string::npos) return std::nullopt;
  const nlohmann::json all = nlohmann::json::from_cbor(place.substr(line_end + 1));
  LogMemory memory{{}, all.at(1), all.at(2), all.at(3)};
  for (const nlohmann::json& one : all.at(0)) {
    std::apply([value = one.begin()](auto&... field) mutable { ((value++)->get_to(field), ...); },
               fields_of_known_file(memory.files.emplace_back()));
  }
  // The first line has what readings have added since the rest was kept.
  std::istringstream line(place.substr(0, line_end));
  KnownFile moved;
  std::apply([&](auto&... field) { ((line >> std::hex >> moved.number) >> ... >> field); },
             fields_of_place(moved.place));
  if (KnownFile* file = memory.find(moved.number);
      file != nullptr && moved.place.mark.offset > file->place.mark.offset) {
    moved.place.file_id = file->place.file_id;
    file->place = moved.place;
    file->rest = KnownFile::Rest::unread;
  }
  return memory;
}

std::string LogMemory::text() const {
  nlohmann::json known = nlohmann::json::array();
  for (const KnownFile& file : files) {
    std::apply([&known](auto... field) { known.push_back(nlohmann::json::array({field...})); },
               fields_of_known_file(file));
  }
  std::string text = "\n";
  nlohmann::json::to_cbor(nlohmann::json::array({std::move(known), examples, last_number, most_present}), text);
  return text;
}

KnownFile& LogMemory::add(KnownFile::Kind kind, const LogPlace& place) {
  const KnownFile::Rest rest = kind == KnownFile::Kind::own ? KnownFile::Rest::unread : KnownFile::Rest::none;
  return files.emplace_back(KnownFile{++last_number, kind, place, rest});
}

KnownFile* LogMemory::find(uint64_t number) {
  const auto found = std::partition_point(files.begin(), files.end(),
                                          [number](const KnownFile& file) { return file.number < number; });
  return found != files.end() && found->number == number ? &*found : nullptr;
}

}  // namespace larder::cli
