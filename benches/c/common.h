/* What the C versions of the examples share. All of it is inline, so that their loops can be vectorised. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* Leaves the sum of 32 values in each of them, by the exchanges of `shfl.xor`. */
static inline void add_lanes(float sums[restrict 32]) {
#pragma unroll
    for (size_t distance = 16; distance != 0; distance /= 2) {
        float others[32];
        for (size_t lane = 0; lane < 32; lane++) others[lane] = sums[lane ^ distance];
        for (size_t lane = 0; lane < 32; lane++) sums[lane] += others[lane];
    }
}

/* `fexp2.f` over its whole range, by the polynomial that pisac uses. */
static inline float power_of_two(float x) {
    x = __builtin_elementwise_minimum(__builtin_elementwise_maximum(x, -160.0f), 160.0f);
    float whole = rintf(x), r = x - whole, sum = fmaf(r, 0.00015291998f, 0.0013390981f);
    sum = fmaf(r, fmaf(r, fmaf(r, sum, 0.009618652f), 0.055503596f), 0.24022646f);
    sum = fmaf(r, fmaf(r, sum, 0.6931472f), 1);
    int32_t power = whole, half = power >> 1;
    return sum * __builtin_bit_cast(float, (half + 127) << 23) * __builtin_bit_cast(float, (power - half + 127) << 23);
}

/* What `ftrunc` does to its source. */
static inline float flushed(float x) { return fabsf(x) < 0x1p-126f ? copysignf(0, x) : x; }
