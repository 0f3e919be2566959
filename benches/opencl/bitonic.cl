#include "common.h"

kernel void bitonic(global uint *keys, uint distance, uint length, uint n) {
    uint i = position(x), partner = i ^ distance;
    if (i >= n || partner <= i) return;
    uint first = keys[i], second = keys[partner];
    if (i & length ? first < second : first > second) keys[i] = second, keys[partner] = first;
}
