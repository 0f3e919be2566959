#include "common.h"

void grey(const uint8_t *restrict in, uint8_t *restrict out, uint32_t n) {
    for (size_t i = 0; i < n; i++) out[i] = (77 * in[3 * i] + 150 * in[3 * i + 1] + 29 * in[3 * i + 2] + 128) >> 8;
}
