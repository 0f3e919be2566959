#include "common.h"

kernel GROUP_SIZE(32, 1) void layernorm(global const __bf16 *in, global __bf16 *out, global const __bf16 *gain,
                                        global const __bf16 *bias, uint height, uint width) {
    if (group_id(x) >= height) return;
    uint index = group_id(x) * width + local_id(x), start = 0;
    in += index;
    out += index;
    gain += local_id(x);
    bias += local_id(x);
    float mean = 0, squares = 0;
    do mean += (float)in[start];
    while ((start += 32) < width);
    ACROSS_LANES(mean, add);
    mean /= width;
    start = 0;
    do {
        float x = (float)in[start] - mean;
        squares = fused(x, x, squares);
    } while ((start += 32) < width);
    ACROSS_LANES(squares, add);
    float scale = reciprocal_root(squares / width + 0.00001f);
    start = 0;
    do out[start] = (__bf16)flushed(fused(((float)in[start] - mean) * scale, (float)gain[start], (float)bias[start]));
    while ((start += 32) < width);
}
