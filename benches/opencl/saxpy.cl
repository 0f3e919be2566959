#include "common.h"

kernel void saxpy(global const float *x, global float *y, float a, uint n) {
    size_t i = global_id();
    if (i < n) y[i] = fused(a, x[i], y[i]);
}
