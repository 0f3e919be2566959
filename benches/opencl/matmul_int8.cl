#include "common.h"

kernel void matmul_int8(global const int *a, global const int *b, global int *c, int m, int n, int k) {
    int col = position(x), row = position(y), sum = 0;
    if (row >= m || col >= n) return;
    for (int j = 0; j < k; j++) sum = signed_dot(a[row * k + j], b[col * k + j], sum);
    c[row * n + col] = sum;
}
