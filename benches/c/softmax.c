#include "common.h"

void softmax(const float *restrict in, float *restrict out, uint32_t height, uint32_t width) {
    for (size_t row = 0; row < height; row++, in += width, out += width) {
        float maxima[32], sums[32] = {0}, largest = -INFINITY;
        for (size_t lane = 0; lane < 32; lane++) maxima[lane] = -INFINITY;
        for (size_t start = 0; start < width; start += 32)
            for (size_t lane = 0; lane < 32; lane++) maxima[lane] = fmaxf(maxima[lane], in[start + lane]);
        for (size_t lane = 0; lane < 32; lane++) largest = fmaxf(largest, maxima[lane]);
        for (size_t start = 0; start < width; start += 32)
            for (size_t lane = 0; lane < 32; lane++)
                sums[lane] += out[start + lane] = power_of_two((in[start + lane] - largest) * 1.44269504f);
        add_lanes(sums);
        for (size_t lane = 0; lane < 32; lane++) sums[lane] = 1 / sums[lane];
        for (size_t start = 0; start < width; start += 32)
            for (size_t lane = 0; lane < 32; lane++) out[start + lane] *= sums[lane];
    }
}
