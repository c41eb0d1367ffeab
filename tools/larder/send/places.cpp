#include "send/places.hpp"

#include <algorithm>
#include <filesystem>
#include <larder/journal/name.hpp>
#include <larder/journal/reader.hpp>
#include <larder/node/lane_options.hpp>
#include <nlohmann/json.hpp>

namespace larder::cli {
namespace {

// The rest of a record is for an intent. Beyond this, the source that has longest stood still is forgotten.
constexpr size_t most_bookmark_bytes = RecordFile::half_size - (size_t{64} << 10);
// A bookmark has to fit in one message to a guest.
constexpr size_t most_found_bytes = size_t{120} << 10;
constexpr size_t bookmark_framing = 16;

}  // namespace

Places::Places(const SendOptions& options, FileFlash& flash) : file_(options.journal, ".places") {
  if (const std::optional<std::string> record = file_.load()) load(*record);
  if (intent_.places.empty()) return;

  // Not the node's journal: under another --device, that has a new stream.
  Journal journal;
  const Status status = journal.open(flash, detail::label_of(LaneOptions().name));
  if (status == Status::flash_error) throw journal_failure(options, EX_IOERR, flash.error());
  const bool is_usable = status || status == Status::blank || status == Status::other_layout;
  if (!is_usable) return;
  settle(status ? count_appended(journal) : 0);
  save();
}

// Seqs that a cut has spent hold no reading, so their lines have to be read again.
size_t Places::count_appended(const Journal& journal) const {
  if (journal.stream() != intent_.stream) return 0;
  const uint32_t last = intent_.head + static_cast<uint32_t>(intent_.places.size());
  size_t count = 0;
  JournalReader reader(journal, intent_.head + 1);
  for (JournalItem item{}; reader.next(item, nullptr, 0) && item.first <= last;) {
    if (item.gap != Gap::torn) count = std::min(item.last, last) - intent_.head;
  }
  return count;
}

void Places::keep_child_key(const std::string& key) {
  if (std::exchange(child_key_, key) != key) save();
}

Bookmark Places::find(const std::string& source) const {
  const std::filesystem::path path(source);
  Bookmark found;
  const auto own = std::find_if(bookmarks_.begin(), bookmarks_.end(),
                                [&source](const auto& entry) { return entry.first == source; });
  if (own != bookmarks_.end()) found = own->second;
  size_t bytes = found.place.size();
  for (auto other = bookmarks_.begin(); other != own && path.is_absolute(); ++other) {
    const auto& [name, bookmark] = *other;
    if (std::filesystem::path(name).filename() != path.filename()) continue;
    if ((bytes += name.size() + bookmark.place.size() + bookmark_framing) > most_found_bytes) break;
    found.namesakes.emplace_back(name, bookmark.place);
  }
  return found;
}

void Places::keep(const std::string& source, const std::string& place) {
  if (find(source).place == place) return;
  put(source, {place, 0});
  save();
}

void Places::forget(const std::string& source) {
  const auto is_its = [&source](const auto& entry) { return entry.first == source; };
  bookmarks_.erase(std::remove_if(bookmarks_.begin(), bookmarks_.end(), is_its), bookmarks_.end());
}

void Places::put(const std::string& source, Bookmark bookmark) {
  forget(source);
  bookmarks_.emplace(bookmarks_.begin(), source, std::move(bookmark));
  size_t bytes = 0;
  const auto is_beyond = [&bytes](const auto& entry) {
    return (bytes += entry.first.size() + entry.second.place.size() + bookmark_framing) > most_bookmark_bytes;
  };
  bookmarks_.erase(std::find_if(bookmarks_.begin(), bookmarks_.end(), is_beyond), bookmarks_.end());
}

void Places::intend(const std::string& source, const std::deque<InputReading>& readings, size_t count,
                    const SpoolState& state) {
  intent_ = {source, state.stream, state.head, {}};
  for (size_t i = 0; i < count; ++i) intent_.places.push_back(readings[i].source_place);
  save();
}

// An intent that came true stays true. One that did not must go, before other readings get its seqs.
void Places::on_appended(size_t count) {
  const bool is_whole = count == intent_.places.size();
  settle(count);
  if (!is_whole) save();
}

void Places::settle(size_t count) {
  if (count != 0) {
    put(intent_.source, {moved_place(find(intent_.source).place, intent_.places[count - 1]),
                         intent_.head + static_cast<uint32_t>(count)});
  }
  intent_ = {};
}

void Places::close() {
  if (is_intent_on_disk_) save();
}

// As CBOR, since a path need not be UTF-8.
void Places::save() {
  nlohmann::json bookmarks = nlohmann::json::array();
  for (const auto& [source, bookmark] : bookmarks_) bookmarks.push_back({source, bookmark.place, bookmark.last_seq});
  std::string record;
  nlohmann::json::to_cbor({{"child_key", child_key_},
                           {"bookmarks", std::move(bookmarks)},
                           {"intent", {intent_.source, intent_.stream, intent_.head, intent_.places}}},
                          record);
  file_.save(record);
  is_intent_on_disk_ = !intent_.places.empty();
}

void Places::load(const std::string& record) try {
  const nlohmann::json all = nlohmann::json::from_cbor(record);
  child_key_ = all.at("child_key");
  for (const nlohmann::json& one : all.at("bookmarks"))
    bookmarks_.emplace_back(one.at(0), Bookmark{one.at(1), one.at(2)});
  const nlohmann::json& intent = all.at("intent");
  intent_ = {intent.at(0), intent.at(1), intent.at(2), intent.at(3).get<std::vector<std::string>>()};
} catch (const nlohmann::json::exception&) {
  file_.fail_as_damaged();
}

}  // namespace larder::cli
