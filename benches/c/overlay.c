#include "common.h"

void overlay(const uint8_t *restrict in, uint8_t *restrict out, uint32_t n) {
    for (size_t i = 0; i < n; i++)
        if (in[i] != 0) out[i] = in[i];
}
