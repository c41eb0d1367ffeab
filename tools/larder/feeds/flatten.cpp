#include "feeds/flatten.hpp"

#include <larder/server/values.hpp>
#include <string>

namespace larder::cli {
namespace {

std::string_view without_quotes(std::string_view quoted) { return quoted.substr(1, quoted.size() - 2); }

class Flattener {
 public:
  explicit Flattener(const std::function<bool(const Leaf&)>& visit) : visit_(visit) {}

  void add_member(std::string_view key, std::string_view value) {
    key_ = key;
    add("", without_quotes(key), value, server::max_values_depth);
  }

 private:
  void add(std::string_view joint, std::string_view name, std::string_view value, int depth_left) {
    if (!goes_on_) return;
    const size_t parent_size = path_.size();
    path_.append(joint).append(name);
    if (value.front() != '{' && value.front() != '[') {
      goes_on_ = visit_({key_, path_, value});
    } else if (depth_left == 0 || add_children(value, depth_left - 1) == 0) {
      goes_on_ = visit_({key_, path_, "null"});
    }
    path_.resize(parent_size);
  }

  size_t add_children(std::string_view value, int depth_left) {
    size_t count = 0;
    server::detail::for_each_member(value, [&](std::string_view key, std::string_view member) {
      ++count;
      add(".", without_quotes(key), member, depth_left);
    });
    server::detail::for_each_element(
        value, [&](std::string_view element) { add(".", std::to_string(count++), element, depth_left); });
    return count;
  }

  const std::function<bool(const Leaf&)>& visit_;
  std::string_view key_;
  std::string path_;
  bool goes_on_ = true;
};

}  // namespace

void for_each_leaf(std::string_view values, const std::function<bool(const Leaf&)>& visit) {
  Flattener flattener(visit);
  server::detail::for_each_member(
      values, [&flattener](std::string_view key, std::string_view value) { flattener.add_member(key, value); });
}

}  // namespace larder::cli
