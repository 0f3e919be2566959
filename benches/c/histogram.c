#include "common.h"

void histogram(const uint8_t *restrict in, uint32_t *restrict counts, uint32_t n) {
    for (size_t start = 0; start < n; start += 4096) {
        uint32_t bins[256] = {0};
        size_t end = start + 4096 < n ? start + 4096 : n;
        for (size_t i = start; i < end; i++) __atomic_fetch_add(&bins[in[i]], 1, __ATOMIC_RELAXED);
        for (size_t x = 0; x < 256; x++) __atomic_fetch_add(&counts[x], bins[x], __ATOMIC_RELAXED);
    }
}
