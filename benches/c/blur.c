#include "common.h"

void blur(const float *restrict in, float *restrict out, uint32_t width, uint32_t height) {
    for (size_t top = 0; top < height; top += 8) {
        for (size_t left = 0; left < width; left += 32) {
            float tile[8][36];
            for (size_t y = 0; y < 8; y++)
                for (size_t x = 0; x < 36; x++) tile[y][x] = in[(top + y) * (width + 4) + left + x];
            for (size_t y = 0; y < 8; y++) {
                for (size_t x = 0; x < 32; x++) {
                    float sum = tile[y][x];
                    for (size_t step = 1; step < 5; step++) sum += tile[y][x + step];
                    out[(top + y) * width + left + x] = sum;
                }
            }
        }
    }
}
