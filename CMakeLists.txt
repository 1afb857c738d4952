cmake_minimum_required(VERSION 4.4)
project(corpick LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # no source imports a module, and scanning slows the build

find_package(Python 3.14 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

# Each directory of native/ with a module.cpp becomes the extension corpick.native._<directory>.
set(NATIVE ${CMAKE_CURRENT_SOURCE_DIR}/lib/corpick/native)
file(GLOB modules CONFIGURE_DEPENDS ${NATIVE}/*/module.cpp)
foreach(module ${modules})
  get_filename_component(directory ${module} DIRECTORY)
  get_filename_component(name ${directory} NAME)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cpp)
  nanobind_add_module(_${name} NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
  # One translation unit per module, since parsing the standard headers dominates compile time.
  set_target_properties(_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(_${name} PRIVATE ${NATIVE})
  # No -march=native and no fused multiply-add: a wheel must give the same bits on every executor.
  target_compile_options(_${name} PRIVATE -Wall -Wextra -ffp-contract=off)
  target_link_libraries(_${name} PRIVATE Threads::Threads)
  # An executor's libstdc++ may be older than the compiler's. --exclude-libs keeps this copy's
  # symbols private, so that they cannot be mixed with those of the copy that Arrow loads.
  if(LINUX)
    target_link_options(_${name} PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
  endif()
  install(TARGETS _${name} LIBRARY DESTINATION corpick/native)
endforeach()
