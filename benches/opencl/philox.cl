#include "common.h"

kernel GROUP_SIZE(128, 1) void philox(global uint2 *out, uint seed, uint n) {
    uint i = group_id(x) * 128 + local_id(x), x = i, y = 0, key = seed;
    if (i >= n) return;
    for (int round = 0; round < 10; round++, key += 0x9e3779b9) {
        ulong product = (ulong)x * 0xd256d193;
        x = y ^ key ^ product >> 32;
        y = product;
    }
    out[i] = (uint2)(x, y);
}
