#include "common.h"

kernel GROUP_SIZE(16, 16) void transpose(global const float *in, global float *out, uint n) {
    local float tile[16][17];
    uint x = local_id(x), y = local_id(y), left = group_id(x) * 16, top = group_id(y) * 16;
    tile[y][x] = in[(top + y) * n + left + x];
    synchronize();
    out[(left + y) * n + top + x] = tile[x][y];
}
