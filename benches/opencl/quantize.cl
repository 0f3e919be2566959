#include "common.h"

kernel void quantize(global const float *in, global char *out, float scale, uint n) {
    size_t i = global_id();
    if (i < n) out[i] = __builtin_amdgcn_fmed3f(__builtin_rintf(in[i] * scale), -128, 127);
}
