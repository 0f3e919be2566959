#include "common.h"

kernel void dequantize(global const char *in, global float *out, float scale, int zero, uint n) {
    uint i = position(x);
    if (i < n) out[i] = (in[i] - zero) * scale;
}
