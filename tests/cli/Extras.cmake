add_dependencies(test_cli warpwright)
