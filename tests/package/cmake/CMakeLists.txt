# A user's project. The script beside it builds it outside the checkout.
cmake_minimum_required(VERSION 3.16)
project(consumer LANGUAGES CXX)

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
