// The POSIX file driver, on real files.
#include <sys/resource.h>

#include <csignal>
#include <larder/flash/file_flash.hpp>
#include <larder/journal/journal.hpp>

#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace larder::test {
namespace {

using Opened = FileFlash::Opened;
constexpr size_t four_sectors = size_t{4} * FileFlash::sector_size;

}  // namespace

TEST_CASE("a new flash file is blank, of whole sectors, and has its disk space") {
  const Scratch scratch;
  const auto path = scratch.path() / "journal";
  if (GENERATE(false, true)) rig::write_file(path, "");
  FileFlash flash;
  REQUIRE(flash.open(path, four_sectors + 100) == Opened::ok);

  REQUIRE(flash.geometry().sector_count == 4);
  REQUIRE(FlashRegion(flash).is_blank(0, four_sectors));
  struct stat file {};
  REQUIRE(::stat(path.c_str(), &file) == 0);
  REQUIRE(static_cast<size_t>(file.st_size) == four_sectors);
  REQUIRE(file.st_blocks * 512 >= file.st_size);
}

TEST_CASE("a journal in a file wraps, and opens again at its own size") {
  const Scratch scratch;
  const auto path = scratch.path() / "journal";
  const std::string text(8191, 'x');
  const Reading reading{1, 1, text.data(), text.size()};
  for (uint32_t run = 0; run < 10; ++run) {
    FileFlash flash;
    REQUIRE(flash.open(path, four_sectors * (run + 1)) == Opened::ok);
    Journal journal;
    REQUIRE(journal.begin(flash, 42 + run));
    REQUIRE(journal.stream() == 42);
    REQUIRE(journal.head() == run);
    journal.release(run);
    REQUIRE(journal.append(&reading));
  }
  REQUIRE(std::filesystem::file_size(path) == four_sectors);
}

TEST_CASE("a run of programs reaches the file together, at the sync") {
  const Scratch scratch;
  const auto path = scratch.path() / "journal";
  FileFlash flash;
  REQUIRE(flash.open(path, four_sectors) == Opened::ok);
  REQUIRE(flash.program(4094, "abc", 3));
  REQUIRE(flash.program(4097, "def", 3));
  REQUIRE(rig::read_file(path).substr(4094, 6) == std::string(6, '\0'));
  REQUIRE(flash.sync());
  REQUIRE(rig::read_file(path).substr(4094, 6) == "abcdef");
}

TEST_CASE("a read of a flash file sees every earlier program and erase") {
  const Scratch scratch;
  FileFlash flash;
  REQUIRE(flash.open(scratch.path() / "journal", four_sectors) == Opened::ok);
  const auto read_back = [&flash] {
    std::string bytes(4, '?');
    REQUIRE(flash.read(8, bytes.data(), bytes.size()));
    return bytes;
  };
  REQUIRE(read_back() == std::string(4, '\0'));
  REQUIRE(flash.program(10, "cd", 2));
  REQUIRE(flash.program(8, "ab", 2));
  REQUIRE(read_back() == "abcd");
  REQUIRE(flash.erase(0));
  REQUIRE(read_back() == std::string(4, '\0'));

  REQUIRE_FALSE(flash.program(four_sectors - 1, "ab", 2));
  REQUIRE_FALSE(flash.erase(4));
}

TEST_CASE("a flash file has one holder at a time, under any name") {
  const Scratch scratch;
  FileFlash first;
  REQUIRE(first.open(scratch.path() / "journal", four_sectors) == Opened::ok);
  std::filesystem::create_symlink("journal", scratch.path() / "alias");
  FileFlash second;
  REQUIRE(second.open(scratch.path() / "alias", four_sectors) == Opened::in_use);
  REQUIRE(second.geometry().sector_count == 0);
  first.close();
  REQUIRE(second.open(scratch.path() / "alias", four_sectors) == Opened::ok);
}

TEST_CASE("a directory, a pipe and a file of another size are no flash") {
  const Scratch scratch;
  REQUIRE(::mkfifo((scratch.path() / "pipe").c_str(), 0600) == 0);
  rig::write_file(scratch.path() / "note", "x");
  FileFlash flash;
  for (const char* name : {".", "pipe", "note"}) {
    CAPTURE(name);
    REQUIRE(flash.open(scratch.path() / name, four_sectors) == Opened::unrelated);
  }
  REQUIRE(rig::read_file(scratch.path() / "note") == "x");
}

TEST_CASE("a file of a journal's size with data anywhere in it is refused, and unchanged") {
  const size_t at = GENERATE(as<size_t>(), 0, 20'000, four_sectors - FileFlash::sector_size, four_sectors - 1);
  CAPTURE(at);
  const Scratch scratch;
  const auto path = scratch.path() / "image";
  std::string bytes(four_sectors, '\0');
  bytes[at] = 'x';
  rig::write_file(path, bytes);

  FileFlash flash;
  REQUIRE(flash.open(path, four_sectors) == Opened::ok);
  REQUIRE(Journal().begin(flash, 42) == Status::foreign);
  const bool unchanged = rig::read_file(path) == bytes;
  REQUIRE(unchanged);
}

TEST_CASE("a flash file that could not be allocated does not stand in the way of the next try") {
  const Scratch scratch;
  const auto path = scratch.path() / "journal";
  rlimit usual{};
  REQUIRE(::getrlimit(RLIMIT_FSIZE, &usual) == 0);
  const rlimit tight{FileFlash::sector_size, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  FileFlash flash;
  REQUIRE(::setrlimit(RLIMIT_FSIZE, &tight) == 0);
  const Opened opened = flash.open(path, four_sectors);
  REQUIRE(::setrlimit(RLIMIT_FSIZE, &usual) == 0);
  static_cast<void>(std::signal(SIGXFSZ, handler));

  REQUIRE(opened == Opened::failed);
  REQUIRE(flash.error() == "cannot be allocated: File too large");
  REQUIRE(flash.open(path, four_sectors) == Opened::ok);
  REQUIRE(Journal().begin(flash, 42));
}

}  // namespace larder::test
