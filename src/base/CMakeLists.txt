warpwright_layer(base fmt::fmt TBB::tbb nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS} pthread)
target_compile_definitions(ww_base PUBLIC WARPWRIGHT_VERSION="${PROJECT_VERSION}")
