// The shapes that devices on the compact wire have told this receiver. Any may be forgotten: the device is then asked.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "../detail/crc32.hpp"

namespace larder::server {

class Shapes {
 public:
  static constexpr std::size_t max_per_device = 16;
  static constexpr std::size_t max_bytes = std::size_t{32} << 20;

  // Null if it is not known. The text is valid until the next add().
  [[nodiscard]] const std::string* find(std::string_view device, std::uint32_t id) const {
    const auto shapes = by_device_.find(device);
    if (shapes == by_device_.end()) return nullptr;
    const auto shape = find_in(shapes->second, id);
    return shape == shapes->second.end() ? nullptr : &shape->text;
  }

  // The size of the device's longest.
  [[nodiscard]] std::size_t longest(std::string_view device) const {
    const auto shapes = by_device_.find(device);
    if (shapes == by_device_.end()) return 0;
    std::size_t size = 0;
    for (const Shape& shape : shapes->second) size = std::max(size, shape.text.size());
    return size;
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  // Between messages, so that a batch can always name a shape that it has just told. The devices that hold more than
  // the average make room, so a few with huge shapes do not cost the fleet its own.
  void keep_within_limit() {
    if (bytes_ <= max_bytes) return;
    while (bytes_ > max_bytes / 4 * 3) {
      const std::size_t average = bytes_ / by_device_.size();
      for (auto at = by_device_.begin(); at != by_device_.end();) {
        const std::size_t held = bytes_of(at->second);
        bytes_ -= held >= average ? held : 0;
        at = held >= average ? by_device_.erase(at) : std::next(at);
      }
    }
  }

  void add(std::string_view device, std::string text) {
    const std::uint32_t id = larder::detail::crc32(0, text.data(), text.size());
    const auto [entry, is_new_device] = by_device_.try_emplace(std::string(device));
    List& shapes = entry->second;
    bytes_ += (is_new_device ? overhead : 0) + overhead + text.size();
    const auto same = find_in(shapes, id);
    if (same != shapes.end() || shapes.size() == max_per_device) {
      const auto replaced = same != shapes.end() ? same : shapes.cbegin();
      bytes_ -= overhead + replaced->text.size();
      shapes.erase(replaced);
    }
    text.shrink_to_fit();
    shapes.push_back({id, std::move(text)});
  }

 private:
  struct Shape {
    std::uint32_t id;
    std::string text;
  };
  using List = std::vector<Shape>;  // the newest last

  static constexpr std::size_t overhead = 128;

  static std::size_t bytes_of(const List& shapes) {
    std::size_t bytes = overhead;
    for (const Shape& shape : shapes) bytes += overhead + shape.text.size();
    return bytes;
  }

  static List::const_iterator find_in(const List& shapes, std::uint32_t id) {
    return std::find_if(shapes.begin(), shapes.end(), [id](const Shape& shape) { return shape.id == id; });
  }

  std::map<std::string, List, std::less<>> by_device_;
  std::size_t bytes_ = 0;
};

}  // namespace larder::server
