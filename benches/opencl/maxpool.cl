#include "common.h"

kernel void maxpool(global const float *in, global float *out, int width, int height) {
    int i = position(x);
    if (i >= width * height) return;
    int corner = 2 * (i / width * 2 * width + i % width);
    global const float *top = in + corner, *bottom = in + (corner + 2 * width);
    out[i] = __builtin_fmaxf(__builtin_fmaxf(__builtin_fmaxf(top[0], top[1]), bottom[0]), bottom[1]);
}
