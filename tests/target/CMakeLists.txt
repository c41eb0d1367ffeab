# The device headers under microcontrollers' compilers. -nostdinc++ keeps the C++ standard library out of reach.
function(larder_cross_compile chip compiler)
  add_test(NAME "target: the library compiles as bare C++11 for ${chip}"
           COMMAND ${compiler} ${ARGN} -std=c++11 -fno-exceptions -fno-rtti -nostdinc++ -Os
                   -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wcast-align -Werror
                   -I${PROJECT_SOURCE_DIR}/include -c ${CMAKE_CURRENT_SOURCE_DIR}/firmware.cpp -o ${chip}.o)
endfunction()

larder_cross_compile(Cortex-M0 arm-none-eabi-g++ -mcpu=cortex-m0 -mthumb)

add_test(NAME "target: code, RAM and stack are within the documented figures"
         COMMAND ${PROJECT_SOURCE_DIR}/tests/measure/check_size ${CMAKE_CURRENT_BINARY_DIR})
