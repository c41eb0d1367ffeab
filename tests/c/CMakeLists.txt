# Checks of the C interface that only compile. Its other tests are in the device's program, whose bench they share.

# The structs that C sets aside are checked against their objects' sizes, which differ from chip to chip.
function(larder_c_compiles where)
  add_test(NAME "c: the interface compiles for ${where}"
           COMMAND ${ARGN} -std=c++11 -fno-exceptions -fno-rtti -nostdinc++ -fsyntax-only
                   -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wcast-align -Werror -Iinclude -Itests/doubles
                   c/larder.cpp
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()
larder_c_compiles("Cortex-M0, with the LARDER_LEAN of 0.2.0" arm-none-eabi-g++ -mcpu=cortex-m0 -mthumb -DLARDER_LEAN)
larder_c_compiles("Xtensa lx106, with ESP-IDF 4.4's ports" xtensa-lx106-elf-g++ -DESP_IDF_VERSION_MAJOR=4 c/esp_idf.cpp)
larder_c_compiles("RV32, with ESP-IDF 6's ports and MQTT 5" riscv64-unknown-elf-g++ -march=rv32imc -mabi=ilp32
                  --specs=picolibc.specs -DESP_IDF_VERSION_MAJOR=6 -DCONFIG_MQTT_PROTOCOL_5 c/esp_idf.cpp)
larder_c_compiles("AVR" avr-g++ -mmcu=atmega2560)

add_subdirectory(threads)
