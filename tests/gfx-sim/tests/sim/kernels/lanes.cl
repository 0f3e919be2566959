#include "prelude.h"

#define DPP(x, control, rows, banks, zero_fills) __builtin_amdgcn_update_dpp(77u, x, control, rows, banks, zero_fills)

static inline uint or_else(bool valid, uint x, uint otherwise) { return valid ? x : otherwise; }

TEST(data_parallel_primitives) {
    uint x = in[0], self = lane(), column = self % 16, row = self & 16;
    *out++ = ON_GPU(DPP(x, 0x1b, 15, 15, false), shuffle_lane(x, self ^ 3));
    *out++ = ON_GPU(DPP(x, 0x102, 15, 15, false), or_else(column < 14, shuffle_lane(x, self + 2), 77));
    *out++ = ON_GPU(DPP(x, 0x113, 15, 15, true), or_else(column >= 3, shuffle_lane(x, self - 3), 0)) + in[1];
    *out++ = ON_GPU(DPP(x, 0x125, 15, 15, false), shuffle_lane(x, row | (self - 5) % 16));
    *out++ = ON_GPU(DPP(x, 0x140, 10, 5, false), or_else(row && !(self & 4), shuffle_lane(x, self ^ 15), 77));
    *out++ = ON_GPU(DPP(x, 0x141, 15, 15, true), shuffle_lane(x, self ^ 7)) ^ in[2];
    *out++ = ON_WAVE32(DPP(x, 0x156, 15, 15, false), shuffle_lane(x, row | 6));
    *out++ = ON_WAVE32(DPP(x, 0x169, 15, 15, false), shuffle_lane(x, self ^ 9));
    *out++ = ON_WAVE32(__builtin_amdgcn_mov_dpp8(x, 007654321), shuffle_lane(x, self & 24 | (self + 1) % 8));
}

TEST(permutes) {
    uint x = in[0], self = lane();
    *out++ = shuffle_lane(x, in[1] % 32);
    *out++ = ON_WAVE32(__builtin_amdgcn_ds_permute(4 * (self + 3), x), shuffle_lane(x, self - 3));
    *out++ = ON_GPU(__builtin_amdgcn_ds_swizzle(x, 0x1f | 5 << 10), shuffle_lane(x, self ^ 5));
    *out++ = ON_GPU(__builtin_amdgcn_ds_swizzle(x, 0x80b1), shuffle_lane(x, self ^ 1));
    *out++ = ON_WAVE32(__builtin_amdgcn_permlane16(x, x, 0x89abcdef, 0x01234567, false, false), shuffle_lane(x, self ^ 15));
    *out++ = ON_WAVE32(__builtin_amdgcn_permlanex16(x, x, 0x76543210, 0xfedcba98, false, false), shuffle_lane(x, self ^ 16));
}

TEST(lane_reads) {
    uint x = in[0], mask = ballot(x & 1);
    *out++ = mask;
    *out++ = ON_WAVE32(__builtin_amdgcn_readlane(x, n), shuffle_lane(x, n));
    *out++ = ON_WAVE32(__builtin_amdgcn_mbcnt_lo(mask, 0), __builtin_popcount(mask & (1u << lane()) - 1));
#if defined(__AMDGCN__) && !defined(__GFX9__)
    if (x & 1) *out = __builtin_amdgcn_readfirstlane(x);
#else
    *out = or_else(x & 1, shuffle_lane(x, __builtin_ctzg(mask, 0)), 0);
#endif
}

/* Inactive lanes give nothing to their neighbours. */
TEST(divergent_permutes) {
    uint x = in[0];
#ifdef __AMDGCN__
    if (x % 4 != 0) {
#ifdef __GFX9__
        out[0] = __builtin_amdgcn_ds_swizzle(x, 0x1f | 16 << 10);
        out[1] = DPP(x, 0xb1, 15, 15, false);
#else
        out[0] = __builtin_amdgcn_permlanex16(n, x, 0x76543210, 0xfedcba98, false, true);
        out[1] = DPP(x, 0x161, 15, 15, false);
#endif
        out[2] = shuffle_lane(x, lane() ^ 2);
    }
#else
    uint across = shuffle_lane(x, lane() ^ 16), beside = shuffle_lane(x, lane() ^ 1), near = shuffle_lane(x, lane() ^ 2);
    if (x % 4 != 0) {
        out[0] = or_else(across % 4, across, 0);
        out[1] = or_else(beside % 4, beside, 77);
        out[2] = or_else(near % 4, near, 0);
    }
#endif
}

TEST(prefix_sums) {
    uint sum = in[0];
    for (uint step = 1; step < 32; step *= 2) sum += or_else(lane() >= step, shuffle_lane(sum, lane() - step), 0);
    *out = sum;
}
