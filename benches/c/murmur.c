#include "common.h"

void murmur(const uint32_t *restrict keys, uint32_t *restrict buckets, uint32_t seed, uint32_t n) {
    for (size_t i = 0; i < n; i++) {
        uint32_t hash = seed;
        for (size_t word = 0; word < 4; word++) {
            hash ^= __builtin_rotateleft32(keys[4 * i + word] * 0xcc9e2d51, 15) * 0x1b873593;
            hash = __builtin_rotateleft32(hash, 13) * 5 + 0xe6546b64;
        }
        hash ^= 16;
        hash = (hash ^ hash >> 16) * 0x85ebca6b;
        hash = (hash ^ hash >> 13) * 0xc2b2ae35;
        buckets[i] = (hash ^ hash >> 16) % 1000003;
    }
}
