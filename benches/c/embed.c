#include "common.h"

void embed(const float *restrict table, const uint32_t *restrict tokens, float *restrict out, uint32_t width, uint32_t n) {
    for (size_t i = 0; i < n; i++)
        for (size_t column = 0; column < width; column++) out[i * width + column] = table[(size_t)tokens[i] * width + column];
}
