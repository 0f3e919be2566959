#include "common.h"

void mirror(const uint32_t *restrict in, uint32_t *restrict out, uint32_t width, uint32_t height) {
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) out[y * width + x] = in[y * width + width - 1 - x];
}
