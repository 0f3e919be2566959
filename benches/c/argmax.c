#include "common.h"

void argmax(const uint32_t *restrict in, uint32_t *restrict out, uint32_t height, uint32_t width) {
    for (size_t row = 0; row < height; row++, in += width) {
        uint32_t largest[32] = {0}, place[32] = {0};
        for (uint32_t start = 0; start < width; start += 32) {
            for (uint32_t lane = 0; lane < 32 && lane < width - start; lane++) {
                uint32_t value = (in + start)[lane];
                place[lane] = value > largest[lane] ? start + lane : place[lane];
                largest[lane] = value > largest[lane] ? value : largest[lane];
            }
        }
#pragma unroll
        for (size_t distance = 16; distance != 0; distance /= 2) {
            uint32_t values[32], columns[32];
            for (size_t lane = 0; lane < 32; lane++) values[lane] = largest[lane ^ distance], columns[lane] = place[lane ^ distance];
            for (size_t lane = 0; lane < 32; lane++) {
                place[lane] = values[lane] > largest[lane] ? columns[lane] : place[lane];
                largest[lane] = values[lane] > largest[lane] ? values[lane] : largest[lane];
            }
        }
        out[row] = place[0];
    }
}
