# What find_package(larder) reads. The headers depend on no other package.
include(${CMAKE_CURRENT_LIST_DIR}/larder-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/c/library.cmake)
