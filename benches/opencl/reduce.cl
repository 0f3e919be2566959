#include "common.h"

kernel GROUP_SIZE(256, 1) void reduce(global const uint *in, global uint *total, uint n) {
    local uint partial[256];
    uint x = local_id(x), i = group_id(x) * 256 + x;
    partial[x] = i < n ? in[i] : 0;
    for (uint width = 128; width != 0; width /= 2) {
        synchronize();
        if (x < width) partial[x] += partial[x + width];
    }
    if (x == 0) add_atomically(total, partial[0], __MEMORY_SCOPE_DEVICE);
}
