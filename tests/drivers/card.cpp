#include "card.hpp"

#include <algorithm>

namespace fs {

File FS::open(const char* /*path*/, const char* mode) {
  if (!card_.has_power) return File();
  if (card_.failing_opens > 0) {
    --card_.failing_opens;
    return File();
  }
  if (mode[0] == 'w') card_.bytes.clear();
  card_.has_file = card_.has_file || mode[0] != 'r';
  return File(card_.has_file ? &card_ : nullptr);
}

bool File::seek(uint32_t position) {
  position_ = position;
  return position <= size();
}

// As in FatFs, a file that has met a disk error fails until it is opened again.
size_t File::read(uint8_t* out, size_t size) {
  has_failed_ = has_failed_ || !card_->has_power;
  const size_t count = has_failed_ ? 0 : std::min(size, card_->bytes.size() - position_);
  std::copy_n(card_->bytes.data() + position_, count, out);
  position_ += count;
  return count;
}

size_t File::write(const uint8_t* data, size_t size) {
  std::vector<uint8_t>& bytes = card_->bytes;
  if (card_->has_power && card_->writes_until_cut-- == 0) {
    card_->has_power = false;
    const size_t end = std::min(bytes.size(), (position_ + size + 511) / 512 * 512);
    for (size_t at = position_ / 512 * 512; at < end; ++at) bytes[at] = card_->dice.byte();
  }
  has_failed_ = has_failed_ || !card_->has_power;
  if (has_failed_ || position_ + size > card_->capacity) return 0;
  bytes.resize(std::max(bytes.size(), position_ + size));
  std::copy_n(data, size, bytes.data() + position_);
  position_ += size;
  return size;
}

void File::flush() {}
size_t File::size() const { return card_->bytes.size(); }
void File::close() { *this = File(); }

}  // namespace fs
