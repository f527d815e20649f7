warpwright_layer(machine ww_base)
target_link_libraries(ww_machine PRIVATE tomlplusplus::tomlplusplus)

# The machine files are built into the program, so that it runs from anywhere.
file(GLOB machine_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/machines/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${machine_files})
set(entries "")
foreach(file ${machine_files})
  cmake_path(GET file STEM name)
  file(READ ${file} text)
  string(APPEND entries "{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT builtin_machines.inc CONTENT "@entries@" @ONLY)
target_include_directories(ww_machine PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
