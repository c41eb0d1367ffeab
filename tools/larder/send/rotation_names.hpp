// What a file's name says of its place in a log's rotation. The names are without their folder, and without the ending
// that compression adds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace larder::cli {

// Such as app.log.1 and app.log-20260301 for app.log, but not app.log.bak.
bool has_rotation_suffix(const std::string& name, const std::string& log);

// Whether the rotation that gave `log` the name `example` may give `name` to the file after it. After app-4.log, that
// is app-5.log or a lower count. After a name with a date, it is another date.
bool may_follow_in_rotation(const std::string& name, const std::string& example, const std::string& log);

// Whether it may be a copy of the log: app.bak and app-old.log are for app.log, and app2.log is not.
bool is_named_after(const std::string& name, const std::string& log);

// Whether they differ only in their numbers.
bool are_named_alike(const std::string& name, const std::string& other);

struct NameNumber {
  std::string shape;  // the same for the names whose values can be compared
  int64_t value = 0;
  bool is_date = false;
};

// The count, or the date with its year first, that rotation has added to the log's name. Nothing for any other name.
std::optional<NameNumber> number_in_name(const std::string& name, const std::string& log);

// The later file has the higher: a count rises with age, and a date falls.
int64_t rank_of_name(const std::string& name);

}  // namespace larder::cli
