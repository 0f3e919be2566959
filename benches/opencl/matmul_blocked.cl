#include "common.h"

kernel void matmul_blocked(global const float *a, global const float *b, global float *c, uint n) {
    uint block_x = position(x), block_y = position(y), k = 0;
    float4 sums[4] = {0};
    a += 4 * (size_t)block_y;
    b += 4 * (size_t)block_x;
    do {
        float4 left = *(global const float4 *)a, right = *(global const float4 *)b;
        for (int y = 0; y < 4; y++) sums[y] = fused((float4)left[y], right, sums[y]);
        a += n;
        b += n;
    } while (++k < n);
    c += 4 * (size_t)(block_y * n + block_x);
    for (int y = 0; y < 4; y++, c += n) *(global float4 *)c = sums[y];
}
