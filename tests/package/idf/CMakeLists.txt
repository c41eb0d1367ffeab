# A stand-in for ESP-IDF's second pass, with the host's compiler. The doubles play every component of Espressif's.
cmake_minimum_required(VERSION 3.16)
project(firmware LANGUAGES C CXX)

set(ESP_PLATFORM 1)
set(CMAKE_CXX_STANDARD 11)
add_compile_options(-Wall -Wextra -Werror "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti>")
add_compile_definitions(ESP_PLATFORM ESP_IDF_VERSION_MAJOR=${IDF_VERSION_MAJOR})
include_directories(${DOUBLES})

function(idf_component_register)
  cmake_parse_arguments(given "" "" "SRCS;INCLUDE_DIRS;REQUIRES" ${ARGN})
  get_filename_component(name ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  add_library(${name} STATIC ${given_SRCS})
  target_include_directories(${name} PUBLIC ${given_INCLUDE_DIRS})
  target_link_libraries(${name} PRIVATE ${given_REQUIRES})
  set(COMPONENT_LIB ${name} PARENT_SCOPE)
endfunction()

function(idf_build_get_property variable property)
  if(IDF_BUILD_V2 AND property STREQUAL BUILD_COMPONENTS)
    message(FATAL_ERROR "ESP-IDF's second build system has no BUILD_COMPONENTS")
  endif()
  set(${variable} larder main ${CLIENT} PARENT_SCOPE)
endfunction()

function(idf_component_get_property variable component)
  set(${variable} ${component} PARENT_SCOPE)
endfunction()

add_subdirectory(components/larder)

# The client comes after Larder, as it may in ESP-IDF. Its mark shows whether Larder's sources are built against it.
add_library(${CLIENT} INTERFACE)
add_library(idf::${CLIENT} ALIAS ${CLIENT})
target_compile_definitions(${CLIENT} INTERFACE SEES_CLIENT)
file(WRITE ${CMAKE_BINARY_DIR}/sees_client.c
     "#ifndef SEES_CLIENT\n#error The component is not linked with esp-mqtt\n#endif\n")
target_sources(larder PRIVATE ${CMAKE_BINARY_DIR}/sees_client.c)

add_subdirectory(main)
