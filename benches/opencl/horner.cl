#include "common.h"

kernel void horner(global const double *in, global double *out, uint n) {
    for (size_t i = global_id(); i < n; i += global_size()) {
        double x = in[i];
        out[i] = fused(x, fused(x, fused(x, fused(x, fused(x, 0.008, 0.04), 0.17), 0.5), 1.0), 1.0);
    }
}
