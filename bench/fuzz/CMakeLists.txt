# bench_fuzz. Clang compiles the parsers again with coverage and the sanitizers, and the layers give it all the rest.
set(parsers
    base/document base/json_text base/spelling base/text baseline/baseline capture/folder capture/injected_log
    capture/kernel_name compare/counter_files compare/csv compare/measurements compare/nsight
    emulator/services/print_format explore/tree_file explore/tree_json facts/gimple fit/fitting fit/formula fit/table
    launch/chunk_pack launch/fill launch/image_file launch/json_field launch/launch_file launch/make_rule launch/npy
    launch/scalar_type machine/machine machine/memory_system machine/memory_tables machine/product_names machine/what_if
    launch/address_space program/client program/kernel_server program/memory_server program/requests
    native/x86 project/listed_build project/nvcc_command project/parameter_names remote/destination remote/parcel
    rewrite/host/includes rewrite/host/mentions rewrite/recipe sass/cubin sass/elf sass/fatbin sass/listing
    sass/operand_parser sass/program schedule/request serve/guard serve/request space/arguments space/expression
    space/problem space/space space/syntax space/value trace/stream_reader tune/parameters)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0.cpp")
file(GLOB harness *.cpp)
set(folders ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/examples
            ${PROJECT_BINARY_DIR}/src/machine)

# Never built: it gives clang-tidy the harness's flags.
add_library(fuzz_for_lint OBJECT EXCLUDE_FROM_ALL ${harness})
target_include_directories(fuzz_for_lint PRIVATE ${folders})
target_link_libraries(fuzz_for_lint PRIVATE ww_base)

set(clang ${WARPWRIGHT_TOOLKIT}/bin/x86_64-conda-linux-gnu-clang++)
set(sanitizers -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize=vptr,function
               -fno-sanitize-recover=all)
list(TRANSFORM folders PREPEND -I)
set(objects "")
foreach(source ${parsers} ${harness})
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE name)
  string(MAKE_C_IDENTIFIER ${name} name)
  add_custom_command(OUTPUT ${name}.o DEPENDS ${source} DEPFILE ${name}.d VERBATIM
                     COMMAND ${clang} -std=c++20 -O1 -gline-tables-only -fPIC -ffunction-sections -D_GLIBCXX_ASSERTIONS
                             "-DWARPWRIGHT_VERSION=\"${PROJECT_VERSION}\"" ${sanitizers} ${folders}
                             -isystem ${WARPWRIGHT_TOOLKIT}/include -MD -MF ${name}.d -c ${source} -o ${name}.o)
  list(APPEND objects ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
endforeach()

# GCC links it, as it does the layers, so it is told of Clang's runtimes.
file(GLOB runtime ${WARPWRIGHT_TOOLKIT}/lib/clang/*/lib/linux)
set(runtimes fuzzer asan_static asan asan_cxx)
list(TRANSFORM runtimes REPLACE ".+" "${runtime}/libclang_rt.\\0-x86_64.a")
add_executable(bench_fuzz EXCLUDE_FROM_ALL ${objects})
set_target_properties(bench_fuzz PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(bench_fuzz PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${runtimes}>" ww_serve ww_remote pthread rt resolv
                                         ${CMAKE_DL_LIBS})
# A layer may compile a parser in one object with other files. The first definition, with the sanitizers, is taken.
target_link_options(bench_fuzz PRIVATE -Wl,--allow-multiple-definition)
