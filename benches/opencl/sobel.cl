#include "common.h"

kernel void sobel(global const uchar *in, global uchar *out, uint width, uint height) {
    uint x = position(x), y = position(y), pitch = width + 2;
    if (x >= width || y >= height) return;
    global const uchar *top = in + (y * pitch + x), *middle = top + pitch, *bottom = middle + pitch;
    int falling = bottom[2] - top[0], rising = top[2] - bottom[0];
    int across = falling + rising + 2 * (middle[2] - middle[0]), down = falling - rising + 2 * (bottom[1] - top[1]);
    out[y * width + x] = __builtin_elementwise_min(__builtin_elementwise_abs(across) + __builtin_elementwise_abs(down), 255);
}
