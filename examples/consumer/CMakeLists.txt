# cmake -S . -B build && cmake --build build, once Larder is installed.
cmake_minimum_required(VERSION 3.16)
project(plain-consumer LANGUAGES CXX)

if(NOT TARGET larder::larder)
  find_package(larder REQUIRED)
endif()
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(mosquitto REQUIRED IMPORTED_TARGET libmosquitto)

add_executable(plain-consumer main.cpp)
target_compile_features(plain-consumer PRIVATE cxx_std_17)
target_link_libraries(plain-consumer PRIVATE larder::larder nlohmann_json::nlohmann_json PkgConfig::mosquitto)
