// A user's program, which sees Larder only through the larder::larder target.
#include <larder/larder.hpp>

int main() { return 0; }
