cmake_minimum_required(VERSION 3.20)
project(saxpy C)

find_program(PISAC_EXECUTABLE pisac REQUIRED)
execute_process(COMMAND "${PISAC_EXECUTABLE}" cmake OUTPUT_FILE "${CMAKE_BINARY_DIR}/Pisac.cmake"
                COMMAND_ERROR_IS_FATAL ANY)
include("${CMAKE_BINARY_DIR}/Pisac.cmake")

add_executable(saxpy main.c)

# One build of the kernel for each processor; main.c picks the best that runs.
foreach(processor sve2 sve2p2)
  pisac_add_library(saxpy_${processor} TARGET ${processor} SOURCES ../saxpy.pisa
                    SYMBOL_PREFIX ${processor}_ SIGNATURES "saxpy(*const f32, *mut f32, f32, u32)")
  target_link_libraries(saxpy PRIVATE saxpy_${processor})
endforeach()
