# The environment's NumPy gives the expected answers.
find_program(WARPWRIGHT_PYTHON python3 REQUIRED)
target_compile_definitions(test_launch PRIVATE WARPWRIGHT_PYTHON="${WARPWRIGHT_PYTHON}")
