#include "common.h"

kernel GROUP_SIZE(32, 1) void softmax(global const float *in, global float *out, uint height, uint width) {
    if (group_id(x) >= height) return;
    uint index = group_id(x) * width + local_id(x), start = 0;
    in += index;
    out += index;
    float largest = -__builtin_inff(), sum = 0;
    do largest = __builtin_fmaxf(largest, in[start]);
    while ((start += 32) < width);
    ACROSS_LANES(largest, __builtin_fmaxf);
    start = 0;
    do sum += out[start] = __builtin_elementwise_exp2((in[start] - largest) * 1.44269504f);
    while ((start += 32) < width);
    ACROSS_LANES(sum, add);
    float scale = 1 / sum;
    start = 0;
    do out[start] *= scale;
    while ((start += 32) < width);
}
