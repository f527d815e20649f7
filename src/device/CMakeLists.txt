warpwright_layer(device ww_emulator ${CMAKE_DL_LIBS})

# Only for the driver's types: the driver itself is loaded at run time.
find_path(WARPWRIGHT_CUDA_INCLUDE cuda.h REQUIRED NO_DEFAULT_PATH
          PATHS ${WARPWRIGHT_TOOLKIT}/targets/x86_64-linux/include ${WARPWRIGHT_TOOLKIT}/include)
target_include_directories(ww_device SYSTEM PRIVATE ${WARPWRIGHT_CUDA_INCLUDE})
