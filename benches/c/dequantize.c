#include "common.h"

void dequantize(const int8_t *restrict in, float *restrict out, float scale, int32_t zero, uint32_t n) {
    for (size_t i = 0; i < n; i++) out[i] = (in[i] - zero) * scale;
}
