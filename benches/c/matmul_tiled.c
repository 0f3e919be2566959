#include "common.h"

void matmul_tiled(const float *restrict a, const float *restrict b, float *restrict c, uint32_t n) {
    for (size_t top = 0; top < n; top += 16) {
        for (size_t left = 0; left < n; left += 16) {
            float a_tile[16][16], b_tile[16][16], sums[16][16] = {0};
            for (size_t start = 0; start < n; start += 16) {
                for (size_t y = 0; y < 16; y++) {
                    for (size_t x = 0; x < 16; x++) {
                        a_tile[y][x] = a[(top + y) * n + start + x];
                        b_tile[y][x] = b[(start + y) * n + left + x];
                    }
                }
                for (size_t y = 0; y < 16; y++)
                    for (size_t x = 0; x < 16; x++)
                        for (size_t k = 0; k < 16; k++) sums[y][x] = fmaf(a_tile[y][k], b_tile[k][x], sums[y][x]);
            }
            for (size_t y = 0; y < 16; y++)
                for (size_t x = 0; x < 16; x++) c[(top + y) * n + left + x] = sums[y][x];
        }
    }
}
