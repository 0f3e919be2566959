#include "common.h"

kernel void grey(global const uchar *in, global uchar *out, uint n) {
    size_t i = global_id();
    if (i < n) out[i] = (77 * in[3 * i] + 150 * in[3 * i + 1] + 29 * in[3 * i + 2] + 128) >> 8;
}
