#include "volume.hpp"

#include <algorithm>

namespace larder::test {

void Volume::restart() {
  open_.clear();
  has_power = true;
}

size_t Volume::used_blocks() const {
  size_t blocks = 0;
  for (const auto& file : files) blocks += blocks_for(file.second.size());
  return blocks;
}

int Volume::open(const char* path, const char* mode) {
  if (!has_power || opens_until_fault-- == 0) return -1;
  const std::string name = name_of(path);
  if (files.count(name) == 0) {
    const bool has_folder = kind_ == Kind::spiffs || folders.count(name.substr(0, name.rfind('/'))) != 0;
    if (mode[0] == 'r' || !has_folder || !survives_write()) return -1;
  }
  if (mode[0] == 'w') files[name].clear();
  const Bytes& bytes = files[name];
  open_[next_file_] = Open{name, kind_ == Kind::littlefs ? bytes : Bytes()};
  return next_file_++;
}

bool Volume::seek(int file, uint32_t position) {
  end_run(open_.at(file));
  open_.at(file).position = position;
  return position <= size(file);
}

// As in FatFs, a file that has met a disk error fails until it is opened again.
size_t Volume::read(int file, uint8_t* out, size_t size) {
  Open& open = open_.at(file);
  open.has_failed = open.has_failed || !has_power;
  const Bytes& bytes = bytes_of(open);
  const size_t count = open.has_failed ? 0 : std::min(size, bytes.size() - open.position);
  std::copy_n(bytes.data() + open.position, count, out);
  open.position += count;
  return count;
}

size_t Volume::write(int file, const uint8_t* data, size_t size) {
  Open& open = open_.at(file);
  Bytes& bytes = bytes_of(open);
  const size_t end = open.position + size;
  if (kind_ == Kind::fat && has_power && !survives_write()) {
    const size_t blocks_end = std::min(bytes.size(), (end + 511) / 512 * 512);
    for (size_t at = open.position / 512 * 512; at < blocks_end; ++at) bytes[at] = dice_.byte();
  }
  const size_t blocks = blocks_for(std::max(end, bytes.size()));
  const size_t new_blocks = kind_ == Kind::littlefs ? blocks : blocks - blocks_for(bytes.size());
  open.has_failed = open.has_failed || !has_power || (new_blocks != 0 && used_blocks() + new_blocks > block_count);
  if (open.has_failed) return 0;
  bytes.resize(std::max(bytes.size(), end));
  std::copy_n(data, size, bytes.data() + open.position);
  open.run_start = std::min(open.run_start, open.position);
  open.position = end;
  open.is_dirty = true;
  return size;
}

void Volume::flush(int file) {
  Open& open = open_.at(file);
  if (!open.is_dirty || open.has_failed) return;
  end_run(open);
  open.is_dirty = false;
  ++commits;
  if (kind_ != Kind::littlefs) return;
  if (flushes_to_drop > 0) {
    --flushes_to_drop;
  } else if (survives_write()) {
    files.at(open.name) = open.copy;
  }
}

void Volume::close(int file) {
  flush(file);
  open_.erase(file);
}

bool Volume::mkdir(const char* path) {
  return kind_ != Kind::spiffs && folders.count(name_of(path)) == 0 && survives_write() &&
         folders.insert(name_of(path)).second;
}

std::string Volume::name_of(std::string path) const {
  if (kind_ != Kind::fat) return path;
  for (char& letter : path) letter = static_cast<char>(std::tolower(letter));
  return path;
}

size_t Volume::blocks_for(size_t size) const {
  return kind_ == Kind::littlefs && size <= most_inline_bytes ? 0 : (size + block_size - 1) / block_size;
}

bool Volume::survives_write() {
  has_power = has_power && writes_until_cut-- != 0;
  return has_power;
}

void Volume::end_run(Open& file) {
  if (file.run_start != none && blocks_for(file.copy.size()) != 0)
    blocks_copied += blocks_for(file.copy.size()) - file.run_start / block_size;
  file.run_start = none;
}

}  // namespace larder::test
