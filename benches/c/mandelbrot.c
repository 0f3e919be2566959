#include "common.h"

void mandelbrot(uint32_t *restrict out, uint32_t width, uint32_t height, float spacing, uint32_t limit) {
    for (uint32_t row = 0; row < height; row++) {
        for (uint32_t column = 0; column < width; column++) {
            float cx = fmaf(column, spacing, -2), cy = row * spacing, x = 0, y = 0;
            uint32_t steps = 0;
            do {
                float xx = x * x, yy = y * y;
                if (xx + yy > 4) break;
                y = fmaf(x + x, y, cy);
                x = xx - yy + cx;
            } while (++steps < limit);
            out[(size_t)row * width + column] = steps;
        }
    }
}
