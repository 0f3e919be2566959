#include "common.h"

static inline ptrdiff_t clamped(ptrdiff_t i, ptrdiff_t last) { return i < 0 ? 0 : i > last ? last : i; }

void convolve(const float *restrict in, const float *restrict weights, float *restrict out, int32_t width, int32_t height) {
    for (ptrdiff_t y = 0; y < height; y++) {
        for (ptrdiff_t x = 0; x < width; x++) {
            float sum = 0;
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++)
                    sum = fmaf(in[clamped(y + dy, height - 1) * width + clamped(x + dx, width - 1)], weights[dy * 3 + dx + 4], sum);
            out[y * width + x] = sum;
        }
    }
}
