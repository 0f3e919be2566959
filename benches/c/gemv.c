#include "common.h"

void gemv(const float *restrict a, const float *restrict x, float *restrict y, uint32_t height, uint32_t width) {
    for (size_t row = 0; row < height; row++) {
        float sum = 0;
        for (size_t column = 0; column < width; column++) sum = fmaf(a[row * width + column], x[column], sum);
        y[row] = sum;
    }
}
