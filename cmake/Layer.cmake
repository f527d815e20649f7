# Makes the library ww_NAME from the current folder's sources, main.cpp aside. Further arguments are what it links.
function(warpwright_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(ww_${name} STATIC ${sources})
  target_include_directories(ww_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(ww_${name} PUBLIC ${ARGN})
endfunction()
