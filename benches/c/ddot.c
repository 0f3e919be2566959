#include "common.h"

void ddot(const double *restrict x, const double *restrict y, double *restrict parts, uint32_t items, uint32_t n) {
    for (size_t first = 0; first < items; first += 128) {
        double sums[128] = {0};
        for (size_t start = first; start < n; start += items)
            for (size_t i = 0; i < 128 && i < n - start; i++) sums[i] = fma(x[start + i], y[start + i], sums[i]);
        for (size_t half = 64; half != 0; half /= 2)
            for (size_t i = 0; i < half; i++) sums[i] += sums[i + half];
        parts[first / 128] = sums[0];
    }
}
