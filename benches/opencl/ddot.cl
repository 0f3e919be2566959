#include "common.h"

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void ddot(global const double *x, global const double *y, global double *parts, int items, int n) {
    local double sums[128];
    uint own = local_id(x);
    double sum = 0;
    for (int i = position(x); i < n; i += items) sum = fused(x[i], y[i], sum);
    sums[own] = sum;
    for (uint width = enqueued_size(x) / 2; width != 0; width /= 2) {
        synchronize();
        if (own < width) sums[own] += sums[own + width];
    }
    if (own == 0) parts[group_id(x)] = sums[0];
}
