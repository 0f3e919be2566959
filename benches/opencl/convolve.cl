#include "common.h"

#define clamped(i, last) __builtin_elementwise_min(__builtin_elementwise_max(i, 0), last)

kernel GROUP_SIZE(32, 8) void convolve(global const float *in, global const float *weights, global float *out, int width, int height) {
    int x = group_id(x) * 32 + local_id(x), y = group_id(y) * 8 + local_id(y);
    if (x >= width || y >= height) return;
    float sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum = fused(in[clamped(y + dy, height - 1) * width + clamped(x + dx, width - 1)], weights[dy * 3 + dx + 4], sum);
    out[y * width + x] = sum;
}
