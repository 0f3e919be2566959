#include "common.h"

void transpose(const float *restrict in, float *restrict out, uint32_t n) {
    for (size_t top = 0; top < n; top += 16) {
        for (size_t left = 0; left < n; left += 16) {
            float tile[16][17];
            for (size_t y = 0; y < 16; y++)
                for (size_t x = 0; x < 16; x++) tile[y][x] = in[(top + y) * n + left + x];
            for (size_t y = 0; y < 16; y++)
                for (size_t x = 0; x < 16; x++) out[(left + y) * n + top + x] = tile[x][y];
        }
    }
}
