warpwright_layer(base fmt::fmt TBB::tbb nlohmann_json::nlohmann_json)
target_compile_definitions(ww_base PUBLIC WARPWRIGHT_VERSION="${PROJECT_VERSION}")
