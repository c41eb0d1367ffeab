// The library as firmware uses it, for the cross compilers.
#include <larder/larder.hpp>
