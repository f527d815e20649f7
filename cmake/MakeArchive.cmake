# A script that installs the build in `build`, strips it with `strip`, and, given `dist`, packs it there as `name`.tar.xz.
set(largest_bytes 40000000)
set(staging ${build}/package)
set(archive ${dist}/${name}.tar.xz)

file(REMOVE_RECURSE ${staging})
execute_process(COMMAND ${CMAKE_COMMAND} --install ${build} --prefix ${staging}/${name}
                OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
file(GLOB libraries ${staging}/${name}/lib/* ${staging}/${name}/stand-in/* ${staging}/${name}/*.abi3.so)
execute_process(COMMAND ${strip} ${staging}/${name}/warpwright ${libraries} COMMAND_ERROR_IS_FATAL ANY)
if(NOT dist)
  return()
endif()

file(REMOVE ${archive})
execute_process(COMMAND ${CMAKE_COMMAND} -E tar cJf ${name}.tar.xz ${name}
                WORKING_DIRECTORY ${staging} COMMAND_ERROR_IS_FATAL ANY)

file(SIZE ${staging}/${name}.tar.xz bytes)
if(bytes GREATER largest_bytes)
  message(FATAL_ERROR "The archive has ${bytes} bytes, over the limit of ${largest_bytes}. Its files are in ${staging}.")
endif()
file(COPY ${staging}/${name}.tar.xz DESTINATION ${dist})
message(STATUS "Made ${archive} (${bytes} bytes)")
