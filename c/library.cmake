# The target larder::c. It is built by the project that links it, with that project's compiler, and by no other.
if(NOT TARGET larder-c)
  add_library(larder-c STATIC EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/larder.cpp)
  add_library(larder::c ALIAS larder-c)
  target_link_libraries(larder-c PUBLIC larder::larder)
  # It then needs no C++ run-time library, and --gc-sections can leave out whatever the firmware does not call.
  set(larder_c_flags -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections)
  target_compile_options(larder-c PRIVATE "$<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:${larder_c_flags}>")
  unset(larder_c_flags)
endif()
