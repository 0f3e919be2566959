#include "common.h"

static float polynomial_evaluate(const float *terms, int count, const float *x) {
    float sum = 0;
    for (int j = 0; j < count; j++) sum = fused(sum, *x, terms[j]);
    return sum;
}

kernel void polynomial(global const float *in, global const float *terms, global float *out, int count, int n) {
    local float halved[32];
    int tid = local_id(x), i = position(x);
    if (tid < count) halved[tid] = terms[tid] * 0.5f;
    synchronize();
    if (i >= n) return;
    float inner = polynomial_evaluate(halved, count, in + i);
    out[i] = polynomial_evaluate(terms, count, &inner);
}
