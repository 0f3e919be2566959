#include "common.h"

void haxpy(const _Float16 *restrict x, _Float16 *restrict y, float a, uint32_t n) {
    _Float16 factor = flushed(a);
    for (size_t i = 0; i < n; i++) y[i] = __builtin_fmaf16(factor, x[i], y[i]);
}
