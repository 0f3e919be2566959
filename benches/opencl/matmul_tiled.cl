#include "common.h"

kernel GROUP_SIZE(16, 16) void matmul_tiled(global const float *a, global const float *b, global float *c, uint n) {
    ALIGNED local float a_tile[16][16], b_tile[16][16];
    uint x = local_id(x), y = local_id(y), column = group_id(x) * 16 + x, row = group_id(y) * 16 + y;
    float sum = 0;
    uint start = 0;
    do {
        float left = a[row * n + start + x], right = b[(start + y) * n + column];
        a_tile[y][x] = left;
        b_tile[y][x] = right;
        synchronize();
        for (uint k = 0; k < 16; k++) sum = fused(a_tile[y][k], b_tile[k][x], sum);
        synchronize();
        start += 16;
    } while (start < n);
    c[row * n + column] = sum;
}
