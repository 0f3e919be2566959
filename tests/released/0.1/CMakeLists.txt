cmake_minimum_required(VERSION 3.20)
project(host C)
include(Pisac.cmake)

pisac_add_library(kernels TARGET sve2 SOURCES kernels.pisa library.pisa)
pisac_add_library(typed TARGET sve2 SOURCES kernels.pisa library.pisa
                  SYMBOL_PREFIX typed_ SIGNATURES "scale(*mut f32, f32)" OPTIONS -O0 -g)
add_executable(host host.c)
target_link_libraries(host PRIVATE kernels typed)
