#include "send/record_file.hpp"

#include <fmt/core.h>

#include <array>
#include <larder/detail/crc32.hpp>
#include <thread>

#include "common/failure.hpp"
#include "send/beside_journal.hpp"

namespace larder::cli {
namespace {

// At the start of each half, before the record.
struct RecordHead {
  uint64_t number = 0;  // of the save; odd ones go in the second half
  uint32_t size = 0;
  uint32_t crc = 0;
};

uint32_t crc_of_record(uint64_t number, std::string_view record) {
  return detail::crc32(detail::crc32(0, &number, sizeof number), record.data(), record.size());
}

}  // namespace

RecordFile::RecordFile(std::string journal, const char* suffix)
    : journal_(std::move(journal)), path_(beside_journal(journal_, suffix)) {}

void RecordFile::open() {
  if (is_open_) return;
  std::error_code absent;
  if (std::filesystem::is_symlink(path_, absent)) fail_as_damaged();
  FileFlash::Opened opened = file_.open(path_, uint64_t{2} * half_size);
  // A process that is killed may give up its lock on the journal a moment before this one.
  for (int tries = 0; opened == FileFlash::Opened::in_use && tries < 200; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    opened = file_.open(path_, uint64_t{2} * half_size);
  }
  if (opened == FileFlash::Opened::unrelated) fail_as_damaged();
  if (opened != FileFlash::Opened::ok) throw Failure(EX_CANTCREAT, fmt::format("{} {}", path_.string(), file_.error()));
  if (file_.geometry().sector_count * FileFlash::sector_size != 2 * half_size) fail_as_damaged();
  give_rights_of_journal(journal_, path_);  // each time, since those may have changed
  is_open_ = true;
}

std::optional<std::string> RecordFile::load() {
  if (std::error_code absent; !std::filesystem::exists(path_, absent)) return std::nullopt;
  open();
  std::optional<std::string> newest;
  std::array<RecordHead, 2> heads;
  for (uint32_t half = 0; half < 2; ++half) {
    RecordHead& head = heads.at(half);
    check(file_.read(half * half_size, &head, sizeof head));
    if (head.number <= saves_ || head.size > half_size - sizeof head) continue;
    std::string record(head.size, '\0');
    check(file_.read(half * half_size + uint32_t{sizeof head}, record.data(), record.size()));
    if (crc_of_record(head.number, record) != head.crc) continue;
    saves_ = head.number;
    newest = std::move(record);
  }
  // A cut in the very first save leaves no record either, but the first half blank.
  if (!newest && heads[0].number != 0) fail_as_damaged();
  return newest;
}

void RecordFile::save(std::string_view record) {
  open();
  if (record.size() > half_size - sizeof(RecordHead)) {
    throw Failure(EX_SOFTWARE, fmt::format("{} has no room for {} bytes", path_.string(), record.size()));
  }
  const RecordHead head{saves_ + 1, static_cast<uint32_t>(record.size()), crc_of_record(saves_ + 1, record)};
  const uint32_t offset = head.number % 2 == 0 ? 0 : half_size;
  check(file_.program(offset, &head, sizeof head) &&
        file_.program(offset + uint32_t{sizeof head}, record.data(), record.size()) && file_.sync());
  ++saves_;
}

void RecordFile::check(bool succeeded) const {
  if (!succeeded) throw Failure(EX_IOERR, fmt::format("{} {}", path_.string(), file_.error()));
}

void RecordFile::fail_as_damaged() const {
  throw Failure(EX_DATAERR, fmt::format("{} is damaged, or not Larder's. Move it away to go on: each followed file is "
                                        "then sent again from its start",
                                        path_.string()));
}

}  // namespace larder::cli
