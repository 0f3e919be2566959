#include "common.h"

void layernorm(const __bf16 *restrict in, __bf16 *restrict out, const __bf16 *restrict gain,
               const __bf16 *restrict bias, uint32_t height, uint32_t width) {
    for (size_t row = 0; row < height; row++, in += width, out += width) {
        float means[32] = {0}, scales[32] = {0};
        for (size_t start = 0; start < width; start += 32)
            for (size_t lane = 0; lane < 32; lane++) means[lane] += in[start + lane];
        add_lanes(means);
        for (size_t lane = 0; lane < 32; lane++) means[lane] /= width;
        for (size_t start = 0; start < width; start += 32) {
            for (size_t lane = 0; lane < 32; lane++) {
                float x = in[start + lane] - means[lane];
                scales[lane] = fmaf(x, x, scales[lane]);
            }
        }
        add_lanes(scales);
        for (size_t lane = 0; lane < 32; lane++) scales[lane] = 1 / sqrtf(scales[lane] / width + 0.00001f);
        for (size_t start = 0; start < width; start += 32) {
            for (size_t lane = 0; lane < 32; lane++) {
                size_t i = start + lane;
                out[i] = flushed(fmaf((in[i] - means[lane]) * scales[lane], gain[i], bias[i]));
            }
        }
    }
}
