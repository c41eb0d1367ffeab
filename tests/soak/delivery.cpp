// The program behind tools/soak delivery: explores the delivery state machine within larger bounds than CI's.
#include <iostream>

#include "delivery/explorer.hpp"

int main() try {
  using larder::model::Bounds;
  size_t total = 0;
  for (const Bounds& bounds : {Bounds{2, 3, 4, 2}, Bounds{3, 2, 4, 2}, Bounds{4, 1, 5, 3}, Bounds{3, 2, 4, 2, 0, true},
                               Bounds{3, 1, 11, 2, 2}, Bounds{3, 2, 5, 2, 0, false, 2}}) {
    const size_t states = larder::model::Explorer(bounds).run();
    std::cout << bounds.readings << " readings, " << bounds.faults << " faults, " << bounds.transmissions
              << " transmissions, window " << int{bounds.window}
              << (bounds.failing_seq != 0 ? ", one that always fails" : "") << (bounds.is_urgent ? ", urgent" : "")
              << (bounds.large_seq != 0 ? ", one in parts" : "") << ": " << states << " states" << std::endl;
    total += states;
  }
  std::cout << total << " states, and every one is safe and drains\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
