# The device headers under microcontrollers' compilers. -nostdinc++ keeps the C++ standard library out of reach.
set(bare_flags -std=c++11 -fno-exceptions -fno-rtti -nostdinc++ -Os
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wcast-align -Werror
    -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/tests/doubles)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(cortex_m0 arm-none-eabi-g++ -mcpu=cortex-m0 -mthumb)

# The arguments after `where` are the compiler, its flags and the sources.
function(larder_cross_compile where)
  string(MAKE_C_IDENTIFIER ${where} folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  add_test(NAME "target: the library compiles as bare C++11 ${where}" COMMAND ${ARGN} ${bare_flags} -c
           WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
endfunction()

set(everything ${here}/firmware.cpp ${here}/drivers.cpp ${PROJECT_SOURCE_DIR}/tests/adapters/compile/adapters.cpp)
larder_cross_compile("for Cortex-M0" ${cortex_m0} ${everything})
larder_cross_compile("for Xtensa lx106" xtensa-lx106-elf-g++ -DARDUINO_ARCH_ESP8266 ${everything})
larder_cross_compile("for RV32" riscv64-unknown-elf-g++ -march=rv32imc -mabi=ilp32 --specs=picolibc.specs ${everything})
larder_cross_compile("for AVR" avr-g++ -mmcu=atmega2560 ${here}/firmware.cpp)
larder_cross_compile("after Arduino's macros" ${cortex_m0} -include ${here}/arduino_macros.h
                     -ftrack-macro-expansion=0 ${everything} ${here}/microbit/conformance.cpp)

add_test(NAME "target: code, RAM and stack are within their limits"
         COMMAND ${PROJECT_SOURCE_DIR}/tests/measure/check_size ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME "target: a part is linked only by firmware that names it, in C++ and C, without the optimiser"
         COMMAND ${here}/named_parts ${CMAKE_CURRENT_BINARY_DIR})

# Firmware for QEMU's boards, and the program that runs it. The C driver links it, as there is no C++ library.
# `sources` is a list, and the arguments after it are flags.
function(larder_emulated name board cpu sources)
  list(APPEND sources emulated/cortex_m.cpp ${board}/chip.cpp)
  list(TRANSFORM sources REPLACE ".+" "#include \"${here}/\\0\"\n")
  string(JOIN "" unit ${sources})
  file(GENERATE OUTPUT ${name}.cpp CONTENT "${unit}")  # one unit, so that one file lists all that it depends on
  add_custom_command(OUTPUT ${name}.elf
    COMMAND arm-none-eabi-gcc -mcpu=${cpu} -mthumb ${bare_flags} -fno-threadsafe-statics ${ARGN}
            -MD -MF ${name}.d -MT ${name}.elf -nostartfiles -T ${here}/${board}/memory.ld
            -T ${here}/emulated/sections.ld ${name}.cpp -o ${name}.elf
    DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp ${board}/memory.ld emulated/sections.ld
    DEPFILE ${CMAKE_CURRENT_BINARY_DIR}/${name}.d)
endfunction()
larder_emulated(conformance microbit cortex-m0 microbit/conformance.cpp)
larder_emulated(softdevice microbit cortex-m0 microbit/softdevice.cpp)
larder_emulated(sensor microbit cortex-m0 "microbit/flash.cpp;emulated/sensor.cpp")
larder_emulated(compact-sensor microbit cortex-m0 "microbit/flash.cpp;emulated/sensor.cpp" -DCOMPACT_WIRE
                -DLARDER_NO_FORMAT_1)
larder_emulated(nor-conformance ast1030 cortex-m4 ast1030/conformance.cpp)
larder_emulated(nor-sensor ast1030 cortex-m4 "ast1030/flash.cpp;emulated/sensor.cpp")
add_custom_target(emulated-firmware
                  DEPENDS conformance.elf softdevice.elf sensor.elf compact-sensor.elf nor-conformance.elf nor-sensor.elf)

add_executable(target-tests emulator_test.cpp)
add_dependencies(target-tests emulated-firmware larder-cli)
target_link_libraries(target-tests PRIVATE test-main larder-parts)
target_compile_definitions(target-tests PRIVATE LARDER_PROGRAM="$<TARGET_FILE:larder-cli>"
                                                LARDER_FIRMWARE_DIR="${CMAKE_CURRENT_BINARY_DIR}")
catch_discover_tests(target-tests TEST_PREFIX "target: " PROPERTIES TIMEOUT 600)
