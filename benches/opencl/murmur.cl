#include "common.h"

kernel void murmur(global const uint4 *keys, global uint *buckets, uint seed, uint n) {
    size_t i = global_id();
    if (i >= n) return;
    uint4 key = keys[i];
    uint hash = seed;
    for (int word = 0; word < 4; word++) {
        hash ^= __builtin_rotateleft32(key[word] * 0xcc9e2d51, 15) * 0x1b873593;
        hash = __builtin_rotateleft32(hash, 13) * 5 + 0xe6546b64;
    }
    hash ^= 16;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    buckets[i] = (hash ^ hash >> 16) % 1000003;
}
