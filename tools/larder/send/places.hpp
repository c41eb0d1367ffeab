// JOURNAL.places: how far the journal has each source's readings.
//
// Two files cannot be written in one step. So before readings are appended, this one says which seq each will get, and
// where its source stands after it. Whatever then cuts the run short, the journal shows which of them it has.
#pragma once

#include <larder/journal/journal.hpp>

#include "send/record_file.hpp"
#include "send/spool.hpp"

namespace larder::cli {

// Each call may throw Failure.
class Places {
 public:
  // Settles what the last run left open. Make it before anything is appended to `flash`.
  Places(const SendOptions& options, FileFlash& flash);

  // The last --child-key that a run gave, or empty.
  [[nodiscard]] const std::string& child_key() const { return child_key_; }
  void keep_child_key(const std::string& key);

  [[nodiscard]] Bookmark find(const std::string& source) const;
  void keep(const std::string& source, const std::string& place);
  void forget(const std::string& source);

  // Makes the file, if there is none yet.
  void prepare() { file_.open(); }

  // Call before the first `count` readings are appended to a journal in this state, and on_appended() afterwards.
  void intend(const std::string& source, const std::deque<InputReading>& readings, size_t count,
              const SpoolState& state);
  void on_appended(size_t count);

  // Leaves a file that does not depend on the journal.
  void close();

 private:
  struct Intent {
    std::string source;
    uint64_t stream = 0;
    uint32_t head = 0;
    std::vector<std::string> places;
  };

  void load(const std::string& record);
  void save();
  void settle(size_t count);
  void put(const std::string& source, Bookmark bookmark);
  [[nodiscard]] size_t count_appended(const Journal& journal) const;

  RecordFile file_;
  std::string child_key_;
  std::vector<std::pair<std::string, Bookmark>> bookmarks_;  // the last to move comes first
  Intent intent_;
  bool is_intent_on_disk_ = false;
};

}  // namespace larder::cli
