#include "common.h"

kernel void median(global const uint *in, global uint *out, uint n) {
    uint i = position(x), sorted[9];
    if (i >= n) return;
    for (uint taken = 0; taken < 9; taken++) {
        uint value = (in + i)[taken], place = taken;
        for (; place != 0 && sorted[place - 1] > value; place--) sorted[place] = sorted[place - 1];
        sorted[place] = value;
    }
    out[i] = sorted[4];
}
