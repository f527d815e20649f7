find_package(GTest REQUIRED)

add_library(test_support STATIC EXCLUDE_FROM_ALL support/workspace.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC WARPWRIGHT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               WARPWRIGHT_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_compile_options(test_support PUBLIC -O0)
target_link_libraries(test_support PUBLIC ww_launch GTest::gtest_main)

add_subdirectory(simulated_gpu)

find_program(WARPWRIGHT_PYTHON python3 HINTS ${WARPWRIGHT_TOOLKIT}/bin REQUIRED)
# A script that drives the built program, as on a computer with no GPU.
function(warpwright_python_test name)
  add_test(NAME ${name} COMMAND ${WARPWRIGHT_PYTHON} -B ${ARGN})
  set(variables WARPWRIGHT=${PROJECT_BINARY_DIR}/warpwright WARPWRIGHT_CACHE=${PROJECT_BINARY_DIR}/test-cache
                CUDA_VISIBLE_DEVICES=-1 PYTHONPATH=${PROJECT_SOURCE_DIR}/python)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${variables}")
endfunction()
warpwright_python_test(python ${CMAKE_CURRENT_LIST_DIR}/python/api_test.py)
warpwright_python_test(python_by_program ${CMAKE_CURRENT_LIST_DIR}/python/api_test.py)
set_property(TEST python_by_program APPEND PROPERTY ENVIRONMENT WARPWRIGHT_IN_PROCESS=0)
warpwright_python_test(python_engine ${CMAKE_CURRENT_LIST_DIR}/python/engine_test.py)
warpwright_python_test(generator ${CMAKE_CURRENT_LIST_DIR}/python/generator_test.py)
warpwright_python_test(triton ${CMAKE_CURRENT_LIST_DIR}/python/in_extras.py ${PROJECT_BINARY_DIR}/extras
                       ${CMAKE_CURRENT_LIST_DIR}/python/triton_test.py)
warpwright_python_test(kernel_tuner ${CMAKE_CURRENT_LIST_DIR}/python/kernel_tuner_test.py)
set_tests_properties(triton kernel_tuner PROPERTIES SKIP_RETURN_CODE 77)
warpwright_python_test(manual ${CMAKE_CURRENT_LIST_DIR}/manual/commands_test.py)
warpwright_python_test(package ${CMAKE_CURRENT_LIST_DIR}/package/install_test.py ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR}
                       ${WARPWRIGHT_TOOLKIT})

# Each layer's tests are one program, test_LAYER. The `tests` target builds them all.
add_custom_target(tests)
foreach(layer ${WARPWRIGHT_LAYERS})
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*_test.cpp)
  if(sources)
    add_executable(test_${layer} EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(test_${layer} PRIVATE ww_${layer} test_support)
    add_dependencies(tests test_${layer})
    add_test(NAME ${layer} COMMAND test_${layer})
    set_tests_properties(${layer} PROPERTIES ENVIRONMENT WARPWRIGHT_CACHE=${PROJECT_BINARY_DIR}/test-cache)
  endif()
  include(${layer}/Extras.cmake OPTIONAL)
endforeach()

include(faults/Extras.cmake)

# The library of regions is in no layer. It is optimised here, since that is when pointers made from integers go wrong.
file(GLOB sources CONFIGURE_DEPENDS regions/*.cpp)
add_executable(test_regions EXCLUDE_FROM_ALL ${sources})
target_include_directories(test_regions PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_regions PRIVATE GTest::gtest_main)
target_link_options(test_regions PRIVATE LINKER:--wrap=pread,--wrap=pwrite,--wrap=ftruncate,--wrap=fdatasync)
# Fortified calls go by other names, which would escape the wrapping.
target_compile_options(test_regions PRIVATE -U_FORTIFY_SOURCE)
add_dependencies(tests test_regions)
add_test(NAME regions COMMAND test_regions)
