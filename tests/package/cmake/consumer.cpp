// A user's program, which sees Larder only through the larder::larder target.
#include <larder/larder.hpp>

int main() {
  static uint8_t memory[8192];
  larder::RamFlash flash(memory, sizeof memory);
  const bool works = flash.geometry().sector_count == 2 && larder::is_json_object("{}", 2);
  return works ? 0 : 1;
}
