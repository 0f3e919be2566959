#include "common.h"

void matmul_int8(const int8_t *restrict a, const int8_t *restrict b, int32_t *restrict c, uint32_t m, uint32_t n, uint32_t k) {
    size_t bytes = 4 * (size_t)k;
    for (size_t row = 0; row < m; row++) {
        for (size_t col = 0; col < n; col++) {
            int32_t sum = 0;
            for (size_t j = 0; j < bytes; j++) sum += a[row * bytes + j] * b[col * bytes + j];
            c[row * n + col] = sum;
        }
    }
}
