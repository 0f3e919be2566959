#include "common.h"

void upsample(const float *restrict in, float *restrict out, uint32_t width, uint32_t height) {
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) out[y * width + x] = in[y / 2 * (width / 2) + x / 2];
}
