#include "common.h"

static float pointers_cubic(const float *coefficients, float x) {
    return fused(fused(fused(coefficients[3], x, coefficients[2]), x, coefficients[1]), x, coefficients[0]);
}

kernel GROUP_SIZE(64, 1) void pointers(global const float *table, global const uchar *choices, global float *values,
                                       uint n) {
    local float cache[64];
    cache[local_id(x)] = table[local_id(x)];
    synchronize();
    uint i = group_id(x) * 64 + local_id(x);
    if (i >= n) return;
    uint choice = choices[i];
    float x = values[i], own[4] = {x, 0.5f, x, 0.5f};
    const float *source = choice < 16 ? (const float *)cache : (const float *)table;
    values[i] = pointers_cubic(source + 4 * choice, pointers_cubic(own, x));
}
