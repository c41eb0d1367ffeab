# Each way to take Larder, tried on a copy outside the checkout.
set(here ${CMAKE_CURRENT_SOURCE_DIR})

foreach(way find_package FetchContent add_subdirectory)
  add_test(NAME "package: a project outside the checkout builds with ${way}" COMMAND ${here}/cmake/run ${way})
endforeach()
add_test(NAME "package: arduino-builder builds a sketch for AVR" COMMAND ${here}/arduino/run)
add_test(NAME "package: a sketch can reach every adapter and driver" COMMAND ${here}/arduino/reach)
foreach(major 4 5 6)
  add_test(NAME "package: the component builds under a stand-in for ESP-IDF ${major}" COMMAND ${here}/idf/run ${major})
endforeach()
add_test(NAME "package: the manifests carry the project's version" COMMAND ${here}/versions ${PROJECT_VERSION})
