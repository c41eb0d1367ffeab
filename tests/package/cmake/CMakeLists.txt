# A user's project. The script beside it builds it outside the checkout.
cmake_minimum_required(VERSION 3.16)
project(consumer LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 11)
if(LARDER_CHECKOUT)
  add_subdirectory(${LARDER_CHECKOUT} larder)
elseif(LARDER_URL)
  include(FetchContent)
  FetchContent_Declare(larder GIT_REPOSITORY ${LARDER_URL} GIT_TAG main)
  FetchContent_MakeAvailable(larder)
else()
  find_package(larder 0.1 REQUIRED)
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE larder::larder)

# The C compiler links it, so it must need no C++ library.
add_executable(c-consumer EXCLUDE_FROM_ALL consumer.c)
target_link_libraries(c-consumer PRIVATE larder::c)
target_link_options(c-consumer PRIVATE LINKER:--gc-sections)
set_target_properties(c-consumer PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE C)
