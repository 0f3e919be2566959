/* Uses all that a header for AArch64 declares. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"
#include "typed.h"

static void launches(void) {
    float data[10] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    pisa_range range = {.work_dim = 1, .local_size = {4}, .global_size = {9}, .global_offset = {1}};
    scale_arguments arguments = {.arg_data = data, .arg_factor = pisa_f32(3)};
    int (*launch)(const pisa_range *, const void *) = scale_launch;
    assert(scale_supported() == 1 && pisa_group_count(&range) == 3);
    assert(scale_run(&range, data, pisa_f32(2)) == PISA_OK);
    assert(launch(&range, &arguments) == PISA_OK);
    assert(scale_launch_slice(&range, &arguments, 1, 1) == PISA_OK);
    assert(typed_scale_run(&range, data, 0.5f) == PISA_OK);
    assert(data[0] == 1 && data[4] == 3 && data[5] == 9 && data[8] == 9 && data[9] == 3);
}

static void workspace_and_variables(void) {
    uint32_t out[40], *bias = bias_address();
    pisa_range range = {.work_dim = 1, .local_size = {40}, .global_size = {40}, .stack_size = 1 << 20};
    mirror_arguments arguments = {.arg_out = out, .arg_room = pisa_shared(160)};
    size_t size;
    assert(bias_bytes == 4 && *bias == 100);
    assert(mirror_run(&range, out, pisa_shared(160)) == PISA_OK && out[0] == 880 && out[39] == 100);

    *bias = 1000;
    assert(mirror_workspace_size(&range, &arguments, &size) == PISA_OK && size > 0);
    range.workspace = malloc(size);
    range.workspace_size = size;
    range.printf_buffer = NULL;
    assert(mirror_launch(&range, &arguments) == PISA_OK && out[0] == 1780);
    range.workspace_size = 1;
    assert(mirror_launch(&range, &arguments) == PISA_ERROR_WORKSPACE);
}

static void errors(void) {
    const enum pisa_status codes[] = {
        PISA_OK, PISA_ERROR_PROCESSOR, PISA_ERROR_RESERVED, PISA_ERROR_WORK_DIM, PISA_ERROR_LOCAL_SIZE,
        PISA_ERROR_REQUIRED_SIZE, PISA_ERROR_GLOBAL_SIZE, PISA_ERROR_SHARED_SIZE, PISA_ERROR_STACK_SIZE,
        PISA_ERROR_WORKSPACE, PISA_ERROR_OUT_OF_MEMORY, PISA_ERROR_STACK_OVERFLOW,
    };
    pisa_range range = {0};
    for (int code = 0; code < 12; code++) assert((int)codes[code] == code && *pisa_status_message(code));
    assert(sizeof range == 128 && scale_run(&range, NULL, pisa_f32(1)) == PISA_ERROR_WORK_DIM);
    range.work_dim = 1;
    assert(scale_run(&range, NULL, pisa_f32(1)) == PISA_ERROR_LOCAL_SIZE);
}

static void constructors(void) {
    const uint32_t word = 7;
    const pisa_bytes1 ones[] = {pisa_i8(7), pisa_u8(7)};
    const pisa_bytes2 twos[] = {pisa_i16(7), pisa_u16(7)};
    const pisa_bytes4 fours[] = {pisa_i32(7), pisa_u32(7), pisa_bytes4_from(&word)};
    const pisa_bytes8 eights[] = {pisa_i64(7), pisa_u64(7), pisa_f64(2), pisa_ptr(NULL)};
    assert(ones[1].bytes[0] == 7 && twos[1].bytes[0] == 7 && fours[2].bytes[0] == 7 && eights[2].bytes[7] == 0x40);
}

int main(void) {
    launches();
    workspace_and_variables();
    errors();
    constructors();
    puts("ok");
}
