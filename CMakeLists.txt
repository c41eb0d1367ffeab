# ESP-IDF reads this file as a component's, the first time in script mode, where project() is not allowed.
if(ESP_PLATFORM)
  if(IDF_VERSION_MAJOR LESS 5)
    set(required app_update esp_timer spi_flash)
  else()
    set(required esp_app_format esp_partition esp_timer)
  endif()
  # The sources are the C interface. Firmware in C++ links nothing of them.
  idf_component_register(SRCS c/larder.cpp c/esp_idf.cpp INCLUDE_DIRS include REQUIRES ${required})

  # No MQTT client is required. C gets a port for esp-mqtt if the firmware has that, under any of its names.
  foreach(client mqtt espressif__mqtt esp-mqtt)
    if(IDF_BUILD_V2)
      # This build system has no list of components: it reads each one when another first requires it.
      target_link_libraries(${COMPONENT_LIB} PRIVATE "$<$<TARGET_EXISTS:idf::${client}>:idf::${client}>")
    else()
      idf_build_get_property(components BUILD_COMPONENTS)
      if(client IN_LIST components)
        idf_component_get_property(client_library ${client} COMPONENT_LIB)
        target_link_libraries(${COMPONENT_LIB} PRIVATE ${client_library})
      endif()
    endif()
  endforeach()
  return()
endif()

cmake_minimum_required(VERSION 3.16...3.25)
project(larder VERSION 0.3.0 LANGUAGES CXX)

add_library(larder INTERFACE)
add_library(larder::larder ALIAS larder)
target_include_directories(larder INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(larder INTERFACE cxx_std_11)

# A project that embeds Larder gets the headers and larder::c, and nothing else.
if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  include(c/library.cmake)
  return()
endif()

option(LARDER_PROGRAM "Build the larder program" ON)
option(LARDER_TESTS "Build the tests" OFF)

include(cmake/compiler.cmake)
include(c/library.cmake)
if(LARDER_PROGRAM OR LARDER_TESTS)
  add_subdirectory(tools/larder)
endif()
if(LARDER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cmake/install.cmake)
