#include "common.h"

void sobel(const uint8_t *restrict in, uint8_t *restrict out, uint32_t width, uint32_t height) {
    for (size_t y = 0, pitch = width + 2; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            const uint8_t *top = in + y * pitch + x, *middle = top + pitch, *bottom = middle + pitch;
            int falling = bottom[2] - top[0], rising = top[2] - bottom[0];
            int across = falling + rising + 2 * (middle[2] - middle[0]), down = falling - rising + 2 * (bottom[1] - top[1]);
            out[y * width + x] = __builtin_elementwise_min(__builtin_abs(across) + __builtin_abs(down), 255);
        }
    }
}
