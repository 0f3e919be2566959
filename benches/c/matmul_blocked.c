#include "common.h"

void matmul_blocked(const float *restrict a, const float *restrict b, float *restrict c, uint32_t n) {
    for (size_t top = 0; top < n; top += 4) {
        for (size_t left = 0; left < n; left += 4) {
            float sums[4][4] = {0};
            for (size_t k = 0; k < n; k++)
                for (size_t y = 0; y < 4; y++)
                    for (size_t x = 0; x < 4; x++)
                        sums[y][x] = fmaf(a[k * n + top + y], b[k * n + left + x], sums[y][x]);
            for (size_t y = 0; y < 4; y++)
                for (size_t x = 0; x < 4; x++) c[(top + y) * n + left + x] = sums[y][x];
        }
    }
}
