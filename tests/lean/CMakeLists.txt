# LARDER_LEAN changes what the headers' inline functions do, so these programs share no object file with the rest.
set(simulator checker device fleet no_queue_firmware node_firmware random_scenario recovery_watch result_text sample
    scenario_file time_witness)
list(TRANSFORM simulator REPLACE ".+" "${PROJECT_SOURCE_DIR}/tools/larder/simulate/\\0.cpp")
add_executable(lean-tests lean_test.cpp ../device/image_test.cpp ${simulator}
               ${PROJECT_SOURCE_DIR}/tools/larder/rig/files.cpp)
target_compile_definitions(lean-tests PRIVATE LARDER_LEAN)
target_include_directories(lean-tests PRIVATE ${PROJECT_SOURCE_DIR}/tools/larder)
find_package(fmt REQUIRED)
target_link_libraries(lean-tests PRIVATE test-main fmt::fmt)
catch_discover_tests(lean-tests TEST_PREFIX "lean: " PROPERTIES TIMEOUT 300)

add_test(NAME "lean: a call that is left out does not compile, nor does a node link that only one file has as lean"
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/misuse ${CMAKE_CURRENT_BINARY_DIR})
