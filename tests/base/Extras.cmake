list(JOIN WARPWRIGHT_LAYERS " " layer_order)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/layering_test.cpp
                            PROPERTIES COMPILE_DEFINITIONS WARPWRIGHT_LAYERS="${layer_order}")
