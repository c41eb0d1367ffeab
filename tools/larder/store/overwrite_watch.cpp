#include "store/overwrite_watch.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

#include "store/big_endian.hpp"

namespace larder::cli {
namespace {

constexpr char overwrite_mark = '!';  // a database begins with S

// Places in the header: https://www.sqlite.org/fileformat.html#the_database_header
constexpr size_t header_write_version = 18;  // says whether the file is in WAL mode
constexpr size_t header_page_count = 28;
constexpr size_t header_schema_cookie = 40;
constexpr size_t header_auto_vacuum = 52;

}  // namespace

OverwriteWatch::OverwriteWatch(const std::string& path)
    : file_(rig::checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path)),
      page_(nullptr, [](char* page) { ::munmap(page, 1); }) {
  std::array<int, 2> ends{};
  rig::checked(::pipe2(ends.data(), O_CLOEXEC), "pipe");
  pipe_out_ = rig::Descriptor(ends[0]);
  pipe_in_ = rig::Descriptor(ends[1]);
  void* page = ::mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE, file_.get(), 0);
  rig::checked(page != MAP_FAILED ? 0 : -1, path);
  page_.reset(static_cast<char*>(page));
  *page_ = overwrite_mark;
  accept_header();
}

bool OverwriteWatch::is_overwritten() {
  // A read may cross another connection's checkpoint, so a bad header gets a second look.
  const bool header_fits = accept_header();
  if (!has_mark() || (!header_fits && !accept_header())) overwritten_ = true;
  return overwritten_;
}

// While the file is empty, reading the page would raise SIGBUS. Through a pipe it only fails.
bool OverwriteWatch::has_mark() const {
  char first = 0;
  return ::write(pipe_in_.get(), page_.get(), 1) == 1 && ::read(pipe_out_.get(), &first, 1) == 1 &&
         first == overwrite_mark;
}

// SQLite shrinks a file only in VACUUM, which counts as a change of schema, or if auto-vacuum was turned on.
bool OverwriteWatch::accept_header() {
  std::array<std::uint8_t, 100> header{};
  if (::pread(file_.get(), header.data(), header.size(), 0) < 0) return true;  // says nothing; SQLite reports its own
  const std::pair progress(big_endian_at(header, header_schema_cookie), big_endian_at(header, header_auto_vacuum) == 0
                                                                            ? big_endian_at(header, header_page_count)
                                                                            : 0);
  if (!write_version_) write_version_ = header[header_write_version];
  if (header[header_write_version] != *write_version_ || progress < progress_) return false;
  progress_ = progress;
  return true;
}

}  // namespace larder::cli
