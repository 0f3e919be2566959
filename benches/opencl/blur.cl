#include "common.h"

kernel void blur(global const float *in, global float *out, uint width, uint height) {
    local float tile[8][36];
    uint x = local_id(x), y = local_id(y), column = group_id(x) * 32 + x, row = group_id(y) * 8 + y;
    in += row * (width + 4) + column;
    tile[y][x] = in[0];
    if (x < 4) tile[y][x + 32] = in[32];
    synchronize();
    float sum = tile[y][x];
    for (uint step = 1; step < 5; step++) sum += tile[y][x + step];
    out[row * width + column] = sum;
}
