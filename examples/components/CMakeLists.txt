# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE-LARDER-IS-INSTALLED && cmake --build build && build/journal-alone
cmake_minimum_required(VERSION 3.16)
project(larder_components LANGUAGES CXX)

if(NOT TARGET larder::larder)
  find_package(larder REQUIRED)
endif()

foreach(component journal clock pacer dedup)
  add_executable(${component}-alone ${component}.cpp)
  set_target_properties(${component}-alone PROPERTIES CXX_STANDARD 11)
  target_link_libraries(${component}-alone PRIVATE larder::larder)
endforeach()
