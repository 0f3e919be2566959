#include "prelude.h"

#define E(name) __builtin_elementwise_##name

#define ARITHMETIC(type, word, in)                                              \
    const global type *values = (const global type *)in;                        \
    type a = values[0], b = values[1], c = values[2];                           \
    *out++ = word(a + b);                                                       \
    *out++ = word(E(abs)(a) - c);                                               \
    *out++ = word(-a * b);                                                      \
    *out++ = word(E(fma)(a, b, c));                                             \
    *out++ = word(E(fma)(a, (type)1.375, -b));                                  \
    *out++ = word(a * (type)0.5 + (type)10.25);                                 \
    *out++ = word(E(minimum)(a, b)) + 3 * word(E(maximum)(b, c));               \
    *out++ = word(E(min)(a + (type)0, b + (type)0)) + 3 * word(E(max)(a + (type)0, c + (type)0)); \
    *out++ = word(E(floor)(a)) + 3 * word(E(ceil)(b));                          \
    *out++ = word(E(trunc)(a)) + 3 * word(E(roundeven)(b));                     \
    *out++ = word(E(copysign)(a, b) + c);                                       \
    *out++ = (a < b) + 2 * (a >= c) + 4 * !(a > b) + 8 * (b != c) + 16 * __builtin_isunordered(a, c); \
    *out++ = __builtin_isnormal(a) + 2 * !!__builtin_isinf(b) + 4 * __builtin_issubnormal(c); \
    *out++ = word(a > c ? -b : c);

TEST(halves) { ARITHMETIC(half, f16, in) }
TEST(singles) { ARITHMETIC(float, f32, in) }
TEST(doubles) { ARITHMETIC(double, f64, in) }
TEST(uniform_halves) { ARITHMETIC(half, f16, uniform) }
TEST(uniform_singles) { ARITHMETIC(float, f32, uniform) }

/* Correct rounding from the approximate instructions, over the whole range. */
TEST(quotients_and_roots) {
    const global float *singles = (const global float *)in;
    const global double *doubles = (const global double *)in;
    for (uint i = 0; i < n; i++) {
        out[i] = f32(singles[i] / singles[i + 1]) + 3 * f32(E(sqrt)(singles[i]));
        out[16 + i] = f64(doubles[i] / doubles[i + 1]) + 3 * f64(E(sqrt)(doubles[i]));
    }
    out[15] = f16(((const global half *)in)[0] / ((const global half *)in)[1]);
}

TEST(conversions) {
    float x = BITS(float, in[0]), small = (int)in[1] * 0x1p-12f;
    double wide = ((const global double *)in)[1];
    long whole = ((const global long *)in)[2];
    *out++ = f32((int)in[1]) + 3 * f32(in[2]);
    *out++ = f32((uchar)(in[1] >> 16));
    *out++ = f32(whole) + 3 * f32((ulong)whole);
    *out++ = f64(whole) + 3 * f64(in[1]);
    *out++ = f16(x) + 3 * f16(small);
    *out++ = f16((short)in[1]) + 3 * f16((ushort)in[2]);
    *out++ = f32(((const global half *)in)[3]);
    *out++ = f32(wide) + 3 * f64(x);
    *out++ = (int)small + 3 * (uint)E(abs)(small);
    *out++ = fold((long)(small * 0x1p30f)) + (int)(whole * 0x1p-40);
    *out++ = (short)(half)(small * 0x1p-6f);
    *out++ = f32(__builtin_ldexpf(x, (int)in[1] >> 23)) + 3 * f64(__builtin_ldexp(wide, (int)in[2] >> 20));
    int exponent;
    *out++ = f32(__builtin_frexpf(small, &exponent));
    *out++ = exponent;
    *out++ = f32((int)uniform[0]) + f16(BITS(float, uniform[1]));
}

TEST(packed_floats) {
    typedef VECTOR(half, 2) pair;
    typedef VECTOR(float, 2) wide_pair;
    pair a = BITS(pair, in[0]), b = BITS(pair, in[1]), c = BITS(pair, uniform[2]);
    pair results[] = {a + b.yx, a * -c, E(fma)(a, b.xx, c), a + (half)1, a * (pair){2, 0.5}, (pair){-a.x, a.y} - b};
    for (uint i = 0; i < sizeof results / sizeof *results; i++) out[i] = f16(results[i].x) | f16(results[i].y) << 16;
    out[8] = f32(E(fma)((float)a.y, (float)b.x, BITS(float, in[2])));
    const global wide_pair *wide = (const global wide_pair *)in;
    wide_pair sum = E(fma)(wide[2], wide[3].yx, *(const global wide_pair *)uniform) * 2.0f - wide[4];
    out[9] = f32(sum.x) + 3 * f32(sum.y);
}

static inline uint nearest_brain(uint bits) { return bits + 0x7fff + (bits >> 16 & 1) & 0xffff0000; }

TEST(brain_floats) {
    float x = BITS(float, in[0] & 0xbfffffff);
    out[0] = ON_GPU((uint)BITS(ushort, (__bf16)x) << 16, nearest_brain(BITS(uint, x)));
}

/* Each result is only required to be near the host's, so the kernel tests an identity. */
TEST(approximations) {
    float x = 1 + (in[0] >> 8) * 0x1p-22f;
    float turns = x - 3;
    float sine = ON_GPU(__builtin_amdgcn_sinf(turns), 0), cosine = ON_GPU(__builtin_amdgcn_cosf(turns), 1);
    float errors[] = {
        ON_GPU(__builtin_amdgcn_exp2f(__builtin_amdgcn_logf(x)), x) / x - 1,
        ON_GPU(__builtin_amdgcn_rsqf(x) * __builtin_amdgcn_sqrtf(x), 1) - 1,
        ON_GPU(__builtin_amdgcn_rcpf(x) * x, 1) - 1,
        ON_GPU(__builtin_amdgcn_rcpf(n) * n, 1) - 1,
        sine * sine + cosine * cosine - 1,
        sine - ON_GPU(__builtin_amdgcn_cosf(turns - 0.25f), 0),
    };
    for (uint i = 0; i < sizeof errors / sizeof *errors; i++) out[i] = E(abs)(errors[i]) < 0x1p-20f;
}

#ifndef __AMDGCN__
#include <fenv.h>
#pragma STDC FENV_ACCESS ON
#endif

NOINLINE uint rounded(const global uint *in) {
    float a = BITS(float, in[0]), b = BITS(float, in[1]);
    double c = ((const global double *)in)[1], d = ((const global double *)in)[2];
    half e = ((const global half *)in)[12], f = ((const global half *)in)[13];
    return f32(a + b) + 3 * f32(a * b) + 5 * f64(E(fma)(c, d, c)) + 7 * f32(c) + 9 * f32((int)in[0]) + 11 * f16(e * f);
}

TEST(rounding_modes) {
    for (int mode = 3; mode >= 0; mode--) {
        ON_GPU(__builtin_amdgcn_s_setreg(1 | 3 << 11, __builtin_amdgcn_readfirstlane(5 * mode)), fesetround(((int[]){FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO})[mode]));
        out[mode] = rounded(in + 2 * mode);
    }
}

static inline float flushed(float x, bool flushes) { return flushes && __builtin_issubnormal(x) ? E(copysign)(0.0f, x) : x; }
NOINLINE float sum(float a, float b) { return a + b; }

TEST(denormal_modes) {
    for (int mode = 0; mode < 4; mode++) {
        float a = BITS(float, in[mode] & 0x80ffffff), b = BITS(float, in[mode + 4] & 0x80ffffff);
        bool inputs = !(mode & 1), results = !(mode & 2);
        ON_GPU(__builtin_amdgcn_s_setreg(1 | 4 << 6 | 1 << 11, __builtin_amdgcn_readfirstlane(mode)), (void)0);
        out[mode] = f32(ON_GPU(sum(a, b), flushed(sum(flushed(a, inputs), flushed(b, inputs)), results)));
    }
}
