#include "common.h"

kernel void fir(global const float *in, global const float *weights, global float *out, uint taps, uint n) {
    uint i = position(x);
    if (i >= n) return;
    float sum = 0;
    for (uint tap = 0; tap < taps; tap++) sum = fused(in[i + tap], weights[tap], sum);
    out[i] = sum;
}
