#include "prelude.h"

#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max

/* Each runs once on a work-item's words and once on uniform ones, which clang gives to the scalar unit. */
#define BOTH(name)                                         \
    TEST(vector_##name) { name(out, in); }                 \
    TEST(scalar_##name) { name(out, uniform); }
#define SHARED_BODY(name) static inline __attribute__((always_inline)) void name(global uint *out, const global uint *in)

SHARED_BODY(arithmetic) {
    uint a = in[0], b = in[1], c = in[2];
    *out++ = a + b + c;
    *out++ = a - b * c;
    *out++ = (ulong)a * b >> 32;
    *out++ = (long)(int)a * (int)b >> 32;
    *out++ = (a & 0xffffff) * (b & 0xffffff) + c;
    *out++ = ((int)(a << 8) >> 8) * ((int)(b << 8) >> 8);
    *out++ = MIN(MIN(a, b), c);
    *out++ = MAX(MIN((int)a, (int)b), (int)c);
    *out++ = MIN(MAX((int)a, -1000), 1000);
    *out++ = __builtin_elementwise_add_sat(a, b);
    *out++ = __builtin_elementwise_sub_sat((int)a, (int)b);
    *out++ = __builtin_elementwise_abs((int)a | 1);
    *out++ = a / (b | 1);
    *out++ = (int)a % (int)(b >> 9 | 1);
    *out++ = a / 7 + (int)b / 100;
    *out++ = (a << 3) + b;
    *out++ = (int)a < -300 ? b : c + 0x1234;
    *out++ = (a ^ b) + c;
}
BOTH(arithmetic)

SHARED_BODY(bits) {
    uint a = in[0], b = in[1], c = in[2];
    *out++ = a & b | ~a & c;
    *out++ = ~(a ^ b) | ~c;
    *out++ = a << (b & 31) | c;
    *out++ = (int)a >> (b & 31);
    *out++ = a >> 7 & 0x3ff;
    *out++ = (int)(a << 5) >> 19;
    *out++ = a >> (b & 15) & (1u << (c & 15)) - 1;
    *out++ = (1u << (a & 31)) - 1 << (b & 31);
    *out++ = __builtin_rotateright32(a, b);
    *out++ = __builtin_popcount(a) + b;
    *out++ = __builtin_clzg(a, 32) + 64 * __builtin_ctzg(b, 32);
    *out++ = __builtin_bitreverse32(a);
    *out++ = __builtin_bswap32(b);
    *out++ = a & 0xff00 | b >> 24 | c << 16;
    *out++ = (signed char)a + (short)b;
    *out++ = a & 1 << (b & 31) ? c : ~c;
}
BOTH(bits)

SHARED_BODY(wide) {
    const global ulong *pairs = (const global ulong *)in;
    ulong a = pairs[0], b = pairs[1];
    uint c = in[4];
    *out++ = fold(a + b);
    *out++ = fold(a - b + 0x123456789a);
    *out++ = fold(a * b);
    *out++ = fold((unsigned __int128)a * b >> 64);
    *out++ = fold(a << (c & 63)) + fold(b >> (c & 63));
    *out++ = fold((long)a >> (c & 63));
    *out++ = fold((long)(a << 13) >> 30);
    *out++ = fold((long)(int)a * (int)c + b);
    *out++ = fold(a / (b >> (c & 63) | 1));
    *out++ = fold((long)a % (long)(b >> 20 | 1));
    *out++ = fold(MIN(a, b)) + fold(MAX((long)a, (long)b));
    *out++ = __builtin_popcountl(a) + 256 * __builtin_clzg(b, 64) + 65536 * __builtin_ctzg(a, 64);
    *out++ = fold(__builtin_bitreverse64(a) & ~b);
    *out++ = (a == b) + 2 * ((long)a < -5) + 4 * (b > 0x80000000) + 8 * ((long)b > -100000);
}
BOTH(wide)

TEST(narrow) {
    const global ushort *halves = (const global ushort *)in;
    global ushort *results = (global ushort *)out;
    ushort a = halves[0], b = halves[1], c = halves[5];
    *results++ = a + b;
    *results++ = (uint)a * b + c;
    *results++ = a >> (b & 15);
    *results++ = (short)a >> (c & 15);
    *results++ = MIN((short)a, (short)b) ^ MAX(b, c);
    *results++ = __builtin_elementwise_add_sat((short)a, (short)c);
    *results++ = a < b ? c : 0x3c00;
    *results++ = (uchar)a / ((uchar)b | 1);
    *results++ = (signed char)(a >> 8) * (signed char)c;
}

TEST(packed_integers) {
    typedef VECTOR(ushort, 2) pair;
    typedef VECTOR(short, 2) signed_pair;
    pair a = BITS(pair, in[0]), b = BITS(pair, in[1]), c = BITS(pair, uniform[2]);
    signed_pair x = BITS(signed_pair, a), y = BITS(signed_pair, b), z = BITS(signed_pair, c);
    pair results[] = {
        a + b.yx, a - c, a * b + c.xx, a << (b & (ushort)15), a >> (ushort)3, a + (pair){1, 0}, b * (ushort)0x3c00, a - (ushort)3,
        BITS(pair, x >> (y & (short)15)), MIN(a, b), BITS(pair, MAX(x, z)),
        __builtin_elementwise_sub_sat(a, b), BITS(pair, __builtin_elementwise_add_sat(x, y)), (pair){a.y, b.x},
    };
    for (uint i = 0; i < sizeof results / sizeof *results; i++) out[i] = BITS(uint, results[i]);
}

static inline uint byte_products(uint a, uint b, uint sum, bool is_signed) {
    for (int at = 0; at < 32; at += 8)
        sum += is_signed ? (signed char)(a >> at) * (signed char)(b >> at) : (uchar)(a >> at) * (uchar)(b >> at);
    return sum;
}

TEST(dot_products) {
    uint a = in[0], b = in[1], c = in[2];
#ifdef __gfx1010__
    out[0] = byte_products(a, b, c, false);
    out[1] = byte_products(a, b, c, true);
    out[2] = __builtin_elementwise_add_sat(byte_products(a, b, 0, false), c);
#else
    out[0] = ON_GPU(__builtin_amdgcn_udot4(a, b, c, false), byte_products(a, b, c, false));
#if defined(__GFX9__) || defined(__GFX10__)
    out[1] = __builtin_amdgcn_sdot4(a, b, c, false);
#else
    out[1] = ON_GPU(__builtin_amdgcn_sudot4(true, a, true, b, c, false), byte_products(a, b, c, true));
#endif
    out[2] = ON_GPU(__builtin_amdgcn_udot4(a, b, c, true), __builtin_elementwise_add_sat(byte_products(a, b, 0, false), c));
#endif
}
