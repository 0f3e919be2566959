#include "common.h"

kernel void mandelbrot(global uint *out, uint width, uint height, float spacing, uint limit) {
    uint column = position(x), row = position(y), steps = 0;
    if (column >= width || row >= height) return;
    float cx = fused((float)column, spacing, -2.0f), cy = row * spacing, x = 0, y = 0;
    do {
        float xx = x * x, yy = y * y;
        if (xx + yy > 4) break;
        y = fused(x + x, y, cy);
        x = xx - yy + cx;
    } while (++steps < limit);
    out[row * width + column] = steps;
}
