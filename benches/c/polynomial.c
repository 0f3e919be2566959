#include "common.h"

static float polynomial_evaluate(const float *terms, int count, const float *x) {
    float sum = 0;
    for (int j = 0; j < count; j++) sum = fmaf(sum, *x, terms[j]);
    return sum;
}

void polynomial(const float *restrict in, const float *restrict terms, float *restrict out, uint32_t count, uint32_t n) {
    for (size_t first = 0; first < n; first += 128) {
        float halved[32];
        for (size_t t = 0; t < count; t++) halved[t] = terms[t] * 0.5f;
        for (size_t t = 0; t < 128 && t < n - first; t++) {
            float inner = polynomial_evaluate(halved, count, in + first + t);
            out[first + t] = polynomial_evaluate(terms, count, &inner);
        }
    }
}
