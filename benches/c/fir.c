#include "common.h"

void fir(const float *restrict in, const float *restrict weights, float *restrict out, uint32_t taps, uint32_t n) {
    for (size_t i = 0; i < n; i++) {
        float sum = 0;
        for (size_t tap = 0; tap < taps; tap++) sum = fmaf(in[i + tap], weights[tap], sum);
        out[i] = sum;
    }
}
