# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE-LARDER-IS-INSTALLED && cmake --build build && build/rain-fuzz
cmake_minimum_required(VERSION 3.16)
project(rain_fuzz LANGUAGES CXX)

if(NOT TARGET larder::larder)
  find_package(larder 0.1 REQUIRED)
endif()
find_package(nlohmann_json REQUIRED)  # for the receiver in the testing kit

add_library(rain-gauge STATIC rain_gauge.cpp)
target_link_libraries(rain-gauge PUBLIC larder::larder)

add_executable(rain-fuzz fuzz.cpp)
target_compile_features(rain-fuzz PRIVATE cxx_std_17)
target_link_libraries(rain-fuzz PRIVATE rain-gauge nlohmann_json::nlohmann_json)
