#include "common.h"

kernel void overlay(global const uchar *in, global uchar *out, uint n) {
    uint i = position(x);
    if (i < n && in[i] != 0) out[i] = in[i];
}
