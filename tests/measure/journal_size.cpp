// Firmware that begins, appends, reads, releases and flushes a journal, for tools/measure size. It is never run.
#include <larder/journal/reader.hpp>

struct Flash {
  larder::FlashGeometry geometry();
  bool read(uint32_t offset, void* out, size_t size);
  bool program(uint32_t offset, const void* data, size_t size);
  bool erase(uint32_t sector);
};

// All comes in as arguments, so that the compiler can leave nothing out.
extern "C" bool firmware(Flash& flash, larder::Journal& journal, const larder::Reading* readings, size_t count,
                         larder::JournalItem& item, void* buffer, size_t capacity, uint32_t seq, uint64_t stream) {
  journal.begin(flash, stream);
  journal.append(readings, count);
  larder::JournalReader(journal, seq).next(item, buffer, capacity);
  journal.release(item.last);
  return static_cast<bool>(journal.flush());
}
