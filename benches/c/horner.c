#include "common.h"

void horner(const double *restrict in, double *restrict out, uint32_t n) {
    for (size_t i = 0; i < n; i++) {
        double x = in[i];
        out[i] = fma(x, fma(x, fma(x, fma(x, fma(x, 0.008, 0.04), 0.17), 0.5), 1), 1);
    }
}
