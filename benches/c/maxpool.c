#include "common.h"

void maxpool(const float *restrict in, float *restrict out, uint32_t width, uint32_t height) {
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            const float *top = in + 4 * y * width + 2 * x, *bottom = top + 2 * (size_t)width;
            out[y * width + x] = fmaxf(fmaxf(fmaxf(top[0], top[1]), bottom[0]), bottom[1]);
        }
    }
}
