#include "common.h"

void stencil(const float *restrict old, float *restrict new, uint32_t width, uint32_t height) {
    for (size_t y = 1; y + 1 < height; y++) {
        for (size_t x = 1; x + 1 < width; x++) {
            size_t i = y * width + x;
            float sum = (old[i - 1] + old[i + 1]) + (old[i - width] + old[i + width]);
            new[i] = fmaf(old[i], 0.5f, sum * 0.125f);
        }
    }
}
