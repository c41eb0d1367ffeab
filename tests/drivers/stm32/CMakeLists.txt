# The STM32 driver is other code for each chip. So it is compiled once for each, under names of its own.
target_sources(drivers-tests PRIVATE model.cpp stm32_test.cpp)
foreach(chip F429 F767 G0B1 G474 H743 H7A3 L072 L476 L4R5 U575 WB55)
  string(TOLOWER ${chip} name)
  add_library(stm32-${name} OBJECT driver.cpp)
  target_link_libraries(stm32-${name} PRIVATE larder::larder)
  target_include_directories(stm32-${name} PRIVATE ../../doubles)
  target_compile_definitions(stm32-${name} PRIVATE STM32${chip}xx Stm32Flash=Stm32${chip}Flash stm32=stm32_${name}
                                                   MAKE_DRIVER=make_${name})
  set_target_properties(stm32-${name} PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(drivers-tests PRIVATE stm32-${name})
endforeach()
