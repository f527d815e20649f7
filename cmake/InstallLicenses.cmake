# Runs at install time. Copies the licences of the conda packages whose code is in the program or beside it.
set(packages clangdev cli11 cpp-httplib eigen fmt gmp isl libgcc libhwy libstdcxx libzlib llvmdev lz4-c nanobind
             ncurses nlohmann_json swi-prolog tbb tomlplusplus valgrind xxhash zstd)

# Sets `version`, `license` and `unpacked`. The texts are not in the environment, but in the cache that it came from.
macro(read_package package)
  file(GLOB record_file ${environment}/conda-meta/${package}-[0-9]*.json)
  file(READ ${record_file} record)
  string(JSON version GET "${record}" version)
  string(JSON license GET "${record}" license)
  string(JSON unpacked GET "${record}" extracted_package_dir)
endmacro()

set(destination $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/licenses)
file(WRITE ${destination}/README "Warpwright includes these packages from conda-forge, which also has their sources.\n\n")
foreach(package ${packages})
  read_package(${package})
  file(APPEND ${destination}/README "${package} ${version}: ${license}\n")
  file(GLOB_RECURSE texts ${unpacked}/info/licenses/* ${unpacked}/share/licenses/*)
  if(NOT texts)
    message(FATAL_ERROR "The licence of ${package} is no longer in conda's package cache. "
                        "Remove ${environment}, and ./dev will make both again.")
  endif()
  file(COPY ${texts} DESTINATION ${destination}/${package})
endforeach()

# GCC's libraries come with their exception to the GPL, but without the GPL itself.
read_package(ld_impl_linux-64)
file(COPY ${unpacked}/info/licenses/COPYING3 DESTINATION ${destination}/libgcc)
file(COPY ${unpacked}/info/licenses/COPYING3 DESTINATION ${destination}/libstdcxx)
