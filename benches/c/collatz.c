#include "common.h"

void collatz(uint32_t *restrict out, uint32_t n) {
    for (size_t i = 0; i < n; i++) {
        uint32_t steps = 0;
        for (uint32_t value = i + 1; value != 1; steps++) value = value & 1 ? 3 * value + 1 : value / 2;
        out[i] = steps;
    }
}
