# A stand-in for ESP-IDF's first pass, which reads each component in script mode to learn what it requires.
set(ESP_PLATFORM 1)

# Where that version has the firmware's description, esp_partition.h and esp_timer.h.
if(IDF_VERSION_MAJOR EQUAL 4)
  set(expected app_update esp_timer spi_flash)
else()
  set(expected esp_app_format esp_partition esp_timer)
endif()

# As in ESP-IDF, this ends the reading of the component's file.
macro(idf_component_register)
  cmake_parse_arguments(given "" "" "SRCS;INCLUDE_DIRS;REQUIRES" ${ARGN})
  return()
endmacro()

include(${CMAKE_CURRENT_LIST_DIR}/components/larder/CMakeLists.txt)
if(NOT given_REQUIRES STREQUAL expected)
  message(FATAL_ERROR "Larder requires '${given_REQUIRES}', and should require '${expected}'")
endif()
