#include "common.h"

kernel void search(global const uint *table, global const uint *keys, global uint *out, uint entries, uint n) {
    uint i = position(x);
    if (i >= n) return;
    uint key = keys[i], low = 0, high = entries;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (table[middle] < key) low = middle + 1;
        else high = middle;
    }
    out[i] = low;
}
