#include "common.h"

kernel void collatz(global uint *out, uint n) {
    uint i = position(x), steps = 0;
    if (i >= n) return;
    for (uint value = i + 1; value != 1; steps++) value = value & 1 ? 3 * value + 1 : value / 2;
    out[i] = steps;
}
