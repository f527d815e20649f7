cmake_minimum_required(VERSION 3.28)
project(warpwright VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Some layers are also linked into libraries that other programs load.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Fills and emulated instructions must round exactly as written.
add_compile_options(-Wall -Wextra -Wshadow -Werror -ffp-contract=off -ffunction-sections -fdata-sections
                    -fno-semantic-interposition)
add_link_options(-Wl,--gc-sections -Wl,--as-needed)

find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_package(tomlplusplus REQUIRED)

# The environment's toolkit is linked beside the program, which looks there first.
find_program(WARPWRIGHT_NVCC nvcc REQUIRED)
cmake_path(GET WARPWRIGHT_NVCC PARENT_PATH toolkit_bin)
cmake_path(GET toolkit_bin PARENT_PATH WARPWRIGHT_TOOLKIT)
file(CREATE_LINK ${WARPWRIGHT_TOOLKIT} ${PROJECT_BINARY_DIR}/cuda SYMBOLIC)

include(cmake/Layer.cmake)

# A layer may use only those before it.
set(WARPWRIGHT_LAYERS base cudart machine sass launch project emulator check model compare space device inject program
                      capture baseline poly trace rewrite emit placement facts tune remote explore regression corpus
                      calibrate fit probe native schedule report serve cli python)
foreach(layer ${WARPWRIGHT_LAYERS})
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
    add_subdirectory(src/${layer})
  endif()
endforeach()

include(cmake/Package.cmake)

enable_testing()
add_subdirectory(tests)
add_subdirectory(bench)
