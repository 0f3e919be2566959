#include "common.h"

kernel void matmul_naive(global const float *a, global const float *b, global float *c, int n) {
    int column = position(x), row = position(y);
    if (row >= n || column >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum = fused(a[row * n + k], b[k * n + column], sum);
    c[row * n + column] = sum;
}
