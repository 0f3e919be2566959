#include "common.h"

void dot4(const int8_t *restrict matrix, const int8_t *restrict vector, int32_t *restrict out, uint32_t height,
          uint32_t words) {
    for (size_t row = 0; row < height; row++) out[row] = 0;
    for (size_t word = 0; word < words; word++)
        for (size_t row = 0; row < height; row++)
            for (size_t byte = 0; byte < 4; byte++)
                out[row] += matrix[4 * (word * height + row) + byte] * vector[4 * word + byte];
}
