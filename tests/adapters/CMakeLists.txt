# What the adapters' suite needs besides its own program: ThreadSanitizer, and checks that only compile.
set(doubles ${PROJECT_SOURCE_DIR}/tests/doubles)

larder_use_thread_sanitizer()
add_executable(adapter-threads threads/client_threads.cpp ${doubles}/lwip_mqtt.cpp ${doubles}/mqtt_client.cpp)
target_compile_definitions(adapter-threads PRIVATE NO_SYS=0)
target_include_directories(adapter-threads PRIVATE .. ${doubles})
target_link_libraries(adapter-threads PRIVATE larder::larder Threads::Threads)
add_test(NAME "adapters: a client's task and the application's do not race" COMMAND adapter-threads)
set_tests_properties("adapters: a client's task and the application's do not race" PROPERTIES TIMEOUT 300)

set(bare -std=c++11 -fno-exceptions -fno-rtti -nostdinc++ -I${PROJECT_SOURCE_DIR}/include -I${doubles})

function(larder_compiles what file)
  add_test(NAME "adapters: ${what}"
           COMMAND arm-none-eabi-g++ ${bare} ${ARGN} -mcpu=cortex-m0 -mthumb -fsyntax-only
                   -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wcast-align -Werror
                   ${CMAKE_CURRENT_SOURCE_DIR}/compile/${file})
endfunction()

larder_compiles("they compile for ESP-IDF 4.4 and coreMQTT 2" adapters.cpp -DESP_IDF_VERSION_MAJOR=4 -DDOUBLE_CORE_MQTT_2)
larder_compiles("they compile for ESP-IDF 5 and coreMQTT 5" adapters.cpp)
larder_compiles("they compile for ESP-IDF 6 with MQTT 5" adapters.cpp -DESP_IDF_VERSION_MAJOR=6 -DCONFIG_MQTT_PROTOCOL_5)
larder_compiles("they compile for a Pico W that runs lwIP from an interrupt" adapters.cpp -DPICO_CYW43_ARCH_THREADSAFE_BACKGROUND=1)
larder_compiles("firmware without a mistake compiles" mistakes.cpp)

function(larder_refuses mistake sentence)
  add_test(NAME "adapters: the compiler explains ${mistake} in one sentence"
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compile/refuse ${sentence} ${CMAKE_CXX_COMPILER} ${bare} -D${mistake}
                   ${CMAKE_CURRENT_SOURCE_DIR}/compile/mistakes.cpp)
endfunction()

larder_refuses(FLASH_WITHOUT_ERASE "A flash driver needs")
larder_refuses(BOARD_WITHOUT_ENTROPY "A board needs")
larder_refuses(CLIENT_FOR_ADAPTER "An MQTT adapter needs")
larder_refuses(PUBACK_FROM_PUBSUBCLIENT "This MQTT client never shows a PUBACK")
larder_refuses(PUBACK_AS_FIELD "write static constexpr bool shows_puback")

larder_compiles("optional members are told from the firmware's own" optional_members.cpp)

# `part` is ADAPTER, FLASH or BOARD.
function(larder_refuses_member part member sentence)
  add_test(NAME "adapters: the compiler explains ${member} in one sentence"
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compile/refuse ${sentence} ${CMAKE_CXX_COMPILER} ${bare}
                   "-D${part}_MEMBER=${member}" ${CMAKE_CURRENT_SOURCE_DIR}/compile/wrong_member.cpp)
endfunction()

larder_refuses_member(ADAPTER "uint32_t limits()" "must be AdapterLimits limits()")
larder_refuses_member(ADAPTER "void connect(const Session&)" "needs both void connect(const Session&) and")
larder_refuses_member(ADAPTER "void set_needs(Needs&)" "must be void set_needs(const Needs&)")
larder_refuses_member(FLASH "bool is_blank(uint32_t sector)" "must be bool is_blank(uint32_t offset, size_t size)")
larder_refuses_member(FLASH "void sync()" "must be bool sync()")
larder_refuses_member(BOARD "uint32_t tick_quality()" "must be TickQuality tick_quality()")
larder_refuses_member(BOARD "TickQuality best_tick_quality(int)" "must be TickQuality best_tick_quality()")
larder_refuses_member(BOARD "void tick_id()" "must be uint32_t tick_id()")

add_test(NAME "adapters: the compiler says that lwIP needs one more timer"
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compile/refuse "define MEMP_NUM_SYS_TIMEOUT" ${CMAKE_CXX_COMPILER} ${bare}
                 -DMEMP_NUM_SYS_TIMEOUT=LWIP_NUM_SYS_TIMEOUT_INTERNAL ${CMAKE_CURRENT_SOURCE_DIR}/compile/adapters.cpp)

# Firmware may start with the library, an adapter or a flash driver.
foreach(first larder.hpp mqtt/coremqtt.hpp flash/esp32_flash.hpp)
  add_test(NAME "adapters: after lwIP's socket macros, ${first} says what to set"
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compile/refuse "set LWIP_COMPAT_SOCKETS" ${CMAKE_CXX_COMPILER} ${bare}
                   -include ${CMAKE_CURRENT_SOURCE_DIR}/compile/lwip_macros.h -xc++ ${PROJECT_SOURCE_DIR}/include/larder/${first})
endforeach()
