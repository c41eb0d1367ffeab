// A folder with app.log, and what producers and rotation do to its files.
#pragma once

#include <zlib.h>

#include <fstream>

#include "rig/files.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace larder::test {

class LogFiles : public Scratch {
 public:
  [[nodiscard]] std::filesystem::path at(const std::string& name) const { return path() / name; }

  void add(const std::string& text, const std::string& name = "app.log") const {
    std::ofstream(at(name), std::ios::app) << text;
  }

  void move(const std::string& from, const std::string& to) const { std::filesystem::rename(at(from), at(to)); }

  // As gzip and logrotate do. A logging library that compresses by itself does not keep the time of change.
  void compress(const std::string& name, bool keeps_time) const {
    const std::string text = rig::read_file(at(name));
    gzFile file = gzopen(at(name + ".gz").c_str(), "wb");
    gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
    REQUIRE(gzclose(file) == Z_OK);
    if (keeps_time) std::filesystem::last_write_time(at(name + ".gz"), std::filesystem::last_write_time(at(name)));
    std::filesystem::remove(at(name));
  }

  // As a move of the folder by `cp -r` does: a new file, with the time of the copy.
  void make_anew(const std::string& name) const {
    std::filesystem::copy_file(at(name), at("copy"));
    move("copy", name);
  }
};

}  // namespace larder::test
