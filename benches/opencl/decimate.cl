#include "common.h"

kernel void decimate(global const float *in, global float *out, uint n) {
    uint i = position(x);
    if (i < n) out[i] = in[2 * (size_t)i];
}
