# NVIDIA's occupancy calculator is a header of the toolkit.
target_include_directories(test_machine SYSTEM PRIVATE ${WARPWRIGHT_CUDA_INCLUDE})
