#include "common.h"

void quantize(const float *restrict in, int8_t *restrict out, float scale, uint32_t n) {
    for (size_t i = 0; i < n; i++) out[i] = fminf(fmaxf(rintf(in[i] * scale), -128), 127);
}
