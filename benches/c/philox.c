#include "common.h"

void philox(uint32_t *restrict out, uint32_t seed, uint32_t n) {
    for (size_t i = 0; i < n; i++) {
        uint32_t x = i, y = 0, key = seed;
        for (int round = 0; round < 10; round++, key += 0x9e3779b9) {
            uint64_t product = (uint64_t)x * 0xd256d193;
            x = y ^ key ^ product >> 32;
            y = product;
        }
        out[2 * i] = x;
        out[2 * i + 1] = y;
    }
}
