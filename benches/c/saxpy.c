#include "common.h"

void saxpy(const float *restrict x, float *restrict y, float a, uint32_t n) {
    for (size_t i = 0; i < n; i++) y[i] = fmaf(a, x[i], y[i]);
}
