# Turns the report's page and its chart library into a header, so that the program needs no file beside it.
function(read_page_files variable)
  set(all "")
  foreach(name ${ARGN})
    file(READ ${name} text)
    string(APPEND all "${text}")
  endforeach()
  # A browser's tools would try to fetch a source map.
  string(REGEX REPLACE "/[/*]# sourceMappingURL=[^\n]*" "" all "${all}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()

find_path(DYGRAPHS_DIR dygraph.min.js PATHS /usr/share/javascript/dygraphs DOC "The folder with dygraph.min.js")
find_file(DYGRAPHS_LICENCE NAMES copyright LICENSE.txt PATHS /usr/share/doc/libjs-dygraphs ${DYGRAPHS_DIR}/..
          NO_DEFAULT_PATH DOC "The licence of dygraphs")
if(NOT DYGRAPHS_DIR OR NOT DYGRAPHS_LICENCE)
  message(FATAL_ERROR "The report needs dygraphs 2.2. Install libjs-dygraphs, or set DYGRAPHS_DIR and DYGRAPHS_LICENCE.")
endif()

read_page_files(library_script ${DYGRAPHS_DIR}/dygraph.min.js)
read_page_files(library_licence ${DYGRAPHS_LICENCE})
string(REPLACE "&" "&amp;" library_licence "${library_licence}")
string(REPLACE "<" "&lt;" library_licence "${library_licence}")
read_page_files(page_style ${DYGRAPHS_DIR}/dygraph.min.css page.css)
read_page_files(page_body body.html)
read_page_files(page_script words.js views.js holes.js data.js address.js strip.js panel.js gestures.js chart.js
                children.js device.js row.js fleet.js)
configure_file(report_page.hpp.in report_page.hpp @ONLY)
target_include_directories(larder-parts PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

find_package(ZLIB REQUIRED)
target_link_libraries(larder-parts PRIVATE ZLIB::ZLIB)
