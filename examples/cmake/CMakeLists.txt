cmake_minimum_required(VERSION 3.20)
project(saxpy C)

find_program(PISAC_EXECUTABLE pisac REQUIRED)
execute_process(COMMAND "${PISAC_EXECUTABLE}" cmake OUTPUT_FILE "${CMAKE_BINARY_DIR}/Pisac.cmake"
                COMMAND_ERROR_IS_FATAL ANY)
include("${CMAKE_BINARY_DIR}/Pisac.cmake")

# Each launch runs the best of these versions that the processor has.
pisac_add_library(kernels TARGET sve sve2 sve2p2 SOURCES ../saxpy.pisa
                  SIGNATURES "saxpy(*const f32, *mut f32, f32, u32)")

add_executable(saxpy main.c)
target_link_libraries(saxpy PRIVATE kernels)
