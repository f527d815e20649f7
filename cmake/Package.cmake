# `cmake --install` makes a folder that works from anywhere, and the `archive` target packs it into dist/.
if(NOT TARGET warpwright)
  return()
endif()

# Left to itself, CMake pads the built program's search path with empty entries, which mean the current folder.
set_target_properties(warpwright PROPERTIES INSTALL_RPATH $ORIGIN/lib BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS warpwright RUNTIME_DEPENDENCY_SET libraries RUNTIME DESTINATION .)
# The compiler adds the environment to that path; the installed program must not keep it.
install(CODE [[file(RPATH_SET FILE $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/warpwright NEW_RPATH $ORIGIN/lib)]])
set_target_properties(warpwright_engine PROPERTIES INSTALL_RPATH $ORIGIN/lib BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS warpwright_engine LIBRARY DESTINATION .)
install(CODE [[file(RPATH_SET FILE $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/warpwright_engine.abi3.so NEW_RPATH $ORIGIN/lib)]])
# glibc comes from the user's machine, and every other library from us.
install(RUNTIME_DEPENDENCY_SET libraries DESTINATION lib
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|rt)\\.so")
install(TARGETS stand_in_cudart stand_in_cuda LIBRARY DESTINATION stand-in)
install(CODE [[file(RPATH_REMOVE FILE $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/stand-in/libcudart.so.13)]])
install(CODE [[file(RPATH_REMOVE FILE $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/stand-in/libcuda.so.1)]])

# A link would be installed as a link, and both this folder and its omp.h are links.
file(REAL_PATH ${PROJECT_BINARY_DIR}/clang-include clang_headers)
install(DIRECTORY ${clang_headers}/ DESTINATION clang-include PATTERN omp.h EXCLUDE)
file(REAL_PATH ${clang_headers}/omp.h openmp_header)
install(FILES ${openmp_header} DESTINATION clang-include)
install(DIRECTORY docs examples machines DESTINATION . PATTERN *-tuned EXCLUDE)
install(PROGRAMS scripts/gpu_check.py DESTINATION .)
install(FILES LICENSE README.md DESTINATION .)
install(CODE "set(environment [[${WARPWRIGHT_TOOLKIT}]])")
install(SCRIPT ${CMAKE_CURRENT_LIST_DIR}/InstallLicenses.cmake)

# The build folder is a package too.
include(CMakePackageConfigHelpers)
configure_file(${CMAKE_CURRENT_LIST_DIR}/WarpwrightConfig.cmake ${PROJECT_BINARY_DIR}/cmake/WarpwrightConfig.cmake COPYONLY)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/cmake/WarpwrightConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/cmake DESTINATION .)
install(SCRIPT ${CMAKE_CURRENT_LIST_DIR}/InstallManual.cmake)

set(staging ${CMAKE_COMMAND} -Dname=warpwright-${PROJECT_VERSION}-linux-x86_64 -Dbuild=${PROJECT_BINARY_DIR}
            -Dstrip=${CMAKE_STRIP})
set(script -P ${CMAKE_CURRENT_LIST_DIR}/MakeArchive.cmake)
add_custom_target(staged_package COMMAND ${staging} ${script} DEPENDS warpwright VERBATIM)
add_custom_target(archive COMMAND ${staging} -Ddist=${PROJECT_SOURCE_DIR}/dist ${script} DEPENDS warpwright
                  COMMENT "Packing the archive" VERBATIM)
