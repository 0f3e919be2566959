#include "common.h"

kernel void spmv(global const uint *starts, global const uint *columns, global const float *values,
                 global const float *x, global float *y, uint height) {
    uint row = position(x);
    if (row >= height) return;
    float sum = 0;
    for (uint entry = starts[row], end = starts[(size_t)row + 1]; entry < end; entry++)
        sum = fused(values[entry], x[columns[entry]], sum);
    y[row] = sum;
}
