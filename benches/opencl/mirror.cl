#include "common.h"

kernel void mirror(global const uint *in, global uint *out, uint width, uint height) {
    uint x = position(x), y = position(y);
    if (x < width && y < height) out[y * width + x] = in[y * width + width - 1 - x];
}
