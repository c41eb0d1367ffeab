// What stands behind the double of Arduino's FS. The mount point is the ESP32 core's; the rest is the double's own.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace fs {

class FSImpl {
 public:
  const char* mountpoint() const { return mount_point; }

  // A descriptor, or -1.
  virtual int open(const char* path, const char* mode) = 0;
  virtual bool seek(int file, uint32_t position) = 0;
  virtual size_t read(int file, uint8_t* out, size_t size) = 0;
  virtual size_t write(int file, const uint8_t* data, size_t size) = 0;
  virtual void flush(int file) = 0;
  virtual size_t size(int file) = 0;
  virtual void close(int file) = 0;
  virtual bool exists(const char* path) = 0;
  virtual bool mkdir(const char* path) = 0;
  virtual bool remove(const char* path) = 0;

  const char* mount_point = nullptr;
  size_t block_size = 4096;

 protected:
  ~FSImpl() = default;
};

}  // namespace fs
