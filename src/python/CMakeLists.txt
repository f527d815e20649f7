# The module that the Python package loads from beside the program. One build serves Python 3.12 and later.
set(Python_ROOT_DIR ${WARPWRIGHT_TOOLKIT})
find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
find_package(nanobind REQUIRED CONFIG HINTS ${Python_SITELIB}/nanobind/cmake)

nanobind_add_module(warpwright_engine STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN warpwright module.cpp calls.cpp)
target_compile_options(nanobind-static-abi3 PRIVATE -w)
target_link_libraries(warpwright_engine PRIVATE ww_cli)
# Or Python could find an old one beside a new program.
add_dependencies(warpwright warpwright_engine)
set_target_properties(warpwright_engine PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Other modules in the process may have their own copies of the libraries that we link.
target_link_options(warpwright_engine PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
