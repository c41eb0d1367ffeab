find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(mosquitto REQUIRED IMPORTED_TARGET libmosquitto)
pkg_check_modules(pq REQUIRED IMPORTED_TARGET libpq>=14)

# Everything but the command line, so that tests link what the program runs.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(larder-parts STATIC ${sources})
target_include_directories(larder-parts PUBLIC .)
target_link_libraries(larder-parts PUBLIC larder::larder fmt::fmt nlohmann_json::nlohmann_json SQLite::SQLite3
                                          OpenSSL::SSL PkgConfig::mosquitto PkgConfig::pq Threads::Threads)
target_link_libraries(larder-parts PUBLIC PkgConfig::httplib)

add_executable(larder-cli main.cpp)
set_target_properties(larder-cli PROPERTIES OUTPUT_NAME larder)
target_compile_definitions(larder-cli PRIVATE LARDER_VERSION="${PROJECT_VERSION}")
target_link_libraries(larder-cli PRIVATE larder-parts CLI11::CLI11)
