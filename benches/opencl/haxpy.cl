#include "common.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void haxpy(global const half *x, global half *y, float a, int n) {
    int i = global_id();
    if (i < n) y[i] = fused((half)flushed(a), x[i], y[i]);
}
