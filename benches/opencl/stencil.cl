#include "common.h"

kernel void stencil(global const float *old, global float *new, uint width, uint height) {
    uint x = position(x) + 1, y = position(y) + 1;
    if (x >= width - 1 || y >= height - 1) return;
    size_t i = y * width + x;
    float sum = (old[i - 1] + old[i + 1]) + (old[i - width] + old[i + width]);
    new[i] = fused(old[i], 0.5f, sum * 0.125f);
}
