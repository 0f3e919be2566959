#include "common.h"

void bitonic(uint32_t *restrict keys, uint32_t distance, uint32_t length, uint32_t n) {
    for (size_t i = 0; i < n; i++) {
        size_t partner = i ^ distance;
        if (partner <= i) continue;
        uint32_t first = keys[i], second = keys[partner];
        if (i & length ? first < second : first > second) keys[i] = second, keys[partner] = first;
    }
}
