#include "common.h"

void reduce(const uint32_t *restrict in, uint32_t *restrict total, uint32_t n) {
    for (size_t start = 0; start < n; start += 256) {
        uint32_t partial[256];
        for (size_t x = 0; x < 256; x++) partial[x] = start + x < n ? in[start + x] : 0;
        for (size_t half = 128; half != 0; half /= 2)
            for (size_t x = 0; x < half; x++) partial[x] += partial[x + half];
        __atomic_fetch_add(total, partial[0], __ATOMIC_RELAXED);
    }
}
