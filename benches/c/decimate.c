#include "common.h"

void decimate(const float *restrict in, float *restrict out, uint32_t n) {
    for (size_t i = 0; i < n; i++) out[i] = in[2 * i];
}
