#include "common.h"

static float pointers_cubic(const float *coefficients, float x) {
    return fmaf(fmaf(fmaf(coefficients[3], x, coefficients[2]), x, coefficients[1]), x, coefficients[0]);
}

void pointers(const float *restrict table, const uint8_t *restrict choices, float *restrict values, uint32_t n) {
    for (size_t start = 0; start < n; start += 64) {
        float cache[64];
        for (size_t x = 0; x < 64; x++) cache[x] = table[x];
        for (size_t i = start, end = start + 64 < n ? start + 64 : n; i < end; i++) {
            float x = values[i], own[4] = {x, 0.5f, x, 0.5f};
            values[i] = pointers_cubic((choices[i] < 16 ? cache : table) + 4 * choices[i], pointers_cubic(own, x));
        }
    }
}
