// What a file's name says of its place in a log's rotation. The names are without their folder, and without the ending
// that compression adds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace larder::cli {

// Which names are those of a log's rotations: its own with a number or a date after it, and those like an example.
struct RotationNames {
  std::string log;
  std::vector<std::string> examples;  // the highest of each other form that rotation has been seen to give

  [[nodiscard]] bool is_rotation(const std::string& name) const;
  // Whether it may at least be a copy of the log, as app.bak may.
  [[nodiscard]] bool is_kin(const std::string& name) const;

  // Whether it is named after the log, with a small count or a date.
  [[nodiscard]] bool is_likely(const std::string& name) const;

  [[nodiscard]] bool may_be_learnt(const std::string& name) const;
  // Rotation has given that name. True if it is now an example.
  bool learn(const std::string& name);
};

// Whether they differ only in their numbers.
bool are_named_alike(const std::string& name, const std::string& other);

struct NameNumber {
  std::string shape;  // the same for the names whose values can be compared
  int64_t value = 0;
  bool is_date = false;
};

// The count, or the date with its year first, that rotation has added to the log's name. Nothing for any other name.
std::optional<NameNumber> number_in_name(const std::string& name, const std::string& log);

}  // namespace larder::cli
