#include "common.h"

kernel GROUP_SIZE(256, 1) void histogram(global const uchar *in, global uint *counts, uint n) {
    local uint bins[256];
    uint x = local_id(x), start = group_id(x) * 4096, end = __builtin_elementwise_min(start + 4096, n);
    bins[x] = 0;
    synchronize();
    for (uint i = start + x; i < end; i += 256) add_atomically(&bins[in[i]], 1, __MEMORY_SCOPE_WRKGRP);
    synchronize();
    add_atomically(&counts[x], bins[x], __MEMORY_SCOPE_DEVICE);
}
