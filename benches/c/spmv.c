#include "common.h"

void spmv(const uint32_t *restrict starts, const uint32_t *restrict columns, const float *restrict values,
          const float *restrict x, float *restrict y, uint32_t height) {
    for (size_t row = 0; row < height; row++) {
        float sum = 0;
        for (size_t entry = starts[row]; entry < starts[row + 1]; entry++)
            sum = fmaf(values[entry], x[columns[entry]], sum);
        y[row] = sum;
    }
}
