/* Lets one source be OpenCL for the GPU and C for the host. */

#pragma once

#ifdef __AMDGCN__

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define SHARED local
#define ON_GPU(gpu, host) (gpu)
#define AXIS(builtin, axis) (axis == 0 ? builtin##_x() : axis == 1 ? builtin##_y() : builtin##_z())
#define HIDDEN(type, offset) ((constant type *)((constant char *)__builtin_amdgcn_implicitarg_ptr() + offset))

static inline uint local_id(int axis) { return AXIS(__builtin_amdgcn_workitem_id, axis); }
static inline uint group_id(int axis) { return AXIS(__builtin_amdgcn_workgroup_id, axis); }
static inline uint global_size(int axis) { return ((constant uint *)__builtin_amdgcn_dispatch_ptr())[3 + axis]; }
static inline uint full_size(int axis) { return HIDDEN(ushort, 12)[axis]; }
static inline uint local_size(int axis) {
    return group_id(axis) < HIDDEN(uint, 0)[axis] ? full_size(axis) : HIDDEN(ushort, 18)[axis];
}
static inline ulong global_offset(int axis) { return HIDDEN(ulong, 40)[axis]; }
/* A wave64 is taken as two groups of 32 lanes. */
static inline uint lane_in_wave(void) { return __builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0)); }
static inline uint lane(void) { return lane_in_wave() % 32; }
static inline uint first_lane(void) { return lane_in_wave() & 32; }
static inline void sync(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
static inline uint shuffle_lane(uint x, uint from) { return __builtin_amdgcn_ds_bpermute(4 * (first_lane() + from % 32), x); }
#ifdef __GFX9__
static inline uint ballot(bool x) { return __builtin_amdgcn_ballot_w64(x) >> first_lane(); }
#else
static inline uint ballot(bool x) { return __builtin_amdgcn_ballot_w32(x); }
#endif

#else

#include <stdbool.h>
#define kernel
#define global
#define local
#define constant const
#define SHARED static
#define ON_GPU(gpu, host) (host)

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef _Float16 half;

uint local_id(int axis), group_id(int axis), global_size(int axis), full_size(int axis), local_size(int axis);
ulong global_offset(int axis);
uint lane(void), shuffle_lane(uint x, uint from), ballot(bool x);
void sync(void);

#endif

/* What GFX9 lacks is done as on the host. */
#ifdef __GFX9__
#define ON_WAVE32(gpu, host) (host)
#else
#define ON_WAVE32 ON_GPU
#endif

#define VECTOR(type, count) type __attribute__((ext_vector_type(count)))
#define BITS(type, x) __builtin_bit_cast(type, x)
#define NOINLINE static __attribute__((noinline))

/* Each work-item has this many words of input and of output. */
#define WORDS 32

static inline uint item(void) { return local_id(0) + local_size(0) * (local_id(1) + local_size(1) * local_id(2)); }
static inline uint items(void) { return local_size(0) * local_size(1) * local_size(2); }
static inline uint position(int axis) { return group_id(axis) * full_size(axis) + local_id(axis); }
static inline uint id(void) { return position(0) + global_size(0) * (position(1) + global_size(1) * position(2)); }

/* NaNs need not have the host's payload. */
static inline uint f16(half x) { return x != x ? 1 : BITS(ushort, x); }
static inline uint f32(float x) { return x != x ? 1 : BITS(uint, x); }
static inline uint fold(ulong x) { return (uint)x ^ 3 * (uint)(x >> 32); }
static inline uint f64(double x) { return x != x ? 1 : fold(BITS(ulong, x)); }

#define KERNEL(name) \
    kernel void name(global uint *restrict all_out, const global uint *restrict all_in, local uint *dynamic, uint n)

/* `out` and `in` are the work-item's own words, and `uniform` its work-group's. */
#define TEST(name)                                                                                               \
    static inline __attribute__((always_inline)) void name##_body(BODY_PARAMETERS);                              \
    KERNEL(name) {                                                                                               \
        name##_body(all_out + WORDS * id(), all_in + WORDS * id(), all_in + WORDS * (group_id(0) + 7 * group_id(1)), \
                    all_out, dynamic, n);                                                                        \
    }                                                                                                            \
    static inline void name##_body(BODY_PARAMETERS)
#define BODY_PARAMETERS \
    global uint *out, const global uint *in, const global uint *uniform, global uint *all_out, local uint *dynamic, uint n
