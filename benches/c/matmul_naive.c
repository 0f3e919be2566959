#include "common.h"

void matmul_naive(const float *restrict a, const float *restrict b, float *restrict c, uint32_t n) {
    for (size_t row = 0; row < n; row++) {
        for (size_t column = 0; column < n; column++) {
            float sum = 0;
            for (size_t k = 0; k < n; k++) sum = fmaf(a[row * n + k], b[k * n + column], sum);
            c[row * n + column] = sum;
        }
    }
}
