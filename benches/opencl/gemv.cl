#include "common.h"

kernel void gemv(global const float *a, global const float *x, global float *y, uint height, uint width) {
    size_t row = global_id();
    if (row >= height) return;
    float sum = 0;
    for (uint column = 0; column < width; column++) sum = fused(a[row * width + column], x[column], sum);
    y[row] = sum;
}
