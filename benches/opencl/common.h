/* The work-item functions and the built-ins that the examples need, without a device library. */
#pragma once

#define GROUP_SIZE(x, y) __attribute__((reqd_work_group_size(x, y, 1)))
#define ALIGNED __attribute__((aligned(16)))

#define local_id(axis) __builtin_amdgcn_workitem_id_##axis()
#define group_id(axis) __builtin_amdgcn_workgroup_id_##axis()
#define HIDDEN(type, offset) (*(constant type *)((constant char *)__builtin_amdgcn_implicitarg_ptr() + offset))
#define enqueued_size(axis) HIDDEN(ushort2, 12).axis
#define position(axis) (group_id(axis) * enqueued_size(axis) + local_id(axis))
#define global_id() ((size_t)group_id(x) * enqueued_size(x) + local_id(x) + HIDDEN(ulong, 40))
#define global_size() ((size_t)HIDDEN(uint, 0) * enqueued_size(x) + HIDDEN(ushort, 18))
/* A wave64 works as two groups of 32 lanes. */
#ifdef __GFX9__
#define lane_in_wave() __builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0))
#define lane() (lane_in_wave() % 32)
#define signed_dot(a, b, sum) __builtin_amdgcn_sdot4(a, b, sum, false)
#else
#define lane_in_wave() __builtin_amdgcn_mbcnt_lo(-1, 0)
#define lane lane_in_wave
#define signed_dot(a, b, sum) __builtin_amdgcn_sudot4(true, a, true, b, sum, false)
#endif

#define fused __builtin_elementwise_fma
#define add(a, b) ((a) + (b))
#define add_atomically(place, value, scope) __scoped_atomic_fetch_add(place, value, __ATOMIC_RELAXED, scope)

/* Combines a float over a sub-group by the exchanges of `shfl.xor`, with the cheapest instructions for them. */
#ifdef __GFX9__
#define SWIZZLE(x, distance) as_float(__builtin_amdgcn_ds_swizzle(as_int(x), distance << 10 | 31))
#define DPP(x, control) as_float(__builtin_amdgcn_update_dpp(0, as_int(x), control, 15, 15, true))
#define XOR_16(x) SWIZZLE(x, 16)
#define XOR(x, distance) (distance == 4 ? SWIZZLE(x, 4) : DPP(x, distance == 8 ? 0x128 : distance == 2 ? 0x4e : 0xb1))
#else
#define XOR_16(x) as_float(__builtin_amdgcn_permlanex16(as_uint(x), as_uint(x), 0x76543210, 0xfedcba98, false, true))
#define XOR(x, distance) as_float(__builtin_amdgcn_update_dpp(0, as_int(x), 0x160 | distance, 15, 15, true))
#endif
#define ACROSS_LANES(x, op) \
    (x = op(x, XOR_16(x)), x = op(x, XOR(x, 8)), x = op(x, XOR(x, 4)), x = op(x, XOR(x, 2)), x = op(x, XOR(x, 1)))

/* `barrier.workgroup`, which orders both shared and global memory. */
static inline void synchronize(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

/* `frsqrt.fast.f`, which takes denormals. */
static inline float reciprocal_root(float x) {
    bool tiny = x < 0x1p-126f;
    return __builtin_amdgcn_rsqf(x * (tiny ? 0x1p24f : 1)) * (tiny ? 0x1p12f : 1);
}

/* What `ftrunc` does to its source. */
static inline float flushed(float x) { return __builtin_fabsf(x) < 0x1p-126f ? __builtin_copysignf(0, x) : x; }
