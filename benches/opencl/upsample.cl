#include "common.h"

kernel void upsample(global const float *in, global float *out, uint width, uint height) {
    uint x = position(x), y = position(y);
    if (x < width && y < height) out[y * width + x] = in[y / 2 * (width / 2) + x / 2];
}
