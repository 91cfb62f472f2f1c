# All are Debian 12 packages; tools/packages.txt lists them.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost REQUIRED COMPONENTS context program_options)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(openblas REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(systemc REQUIRED IMPORTED_TARGET systemc)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)

# Debian builds SystemC as C++17, and its headers refuse to link under another standard's name.
target_compile_definitions(PkgConfig::systemc INTERFACE SC_CPLUSPLUS=201703L)
