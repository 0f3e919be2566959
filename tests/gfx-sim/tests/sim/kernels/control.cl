#include "prelude.h"

TEST(ids) {
    for (int axis = 0; axis < 3; axis++) {
        *out++ = local_id(axis);
        *out++ = group_id(axis);
        *out++ = local_size(axis);
        *out++ = global_size(axis);
        *out++ = global_offset(axis);
    }
    *out = lane();
}

TEST(collatz) {
    uint steps = 0;
    for (ulong x = in[0] % 1000 + 1; x != 1; steps++) x = x & 1 ? 3 * x + 1 : x / 2;
    *out = steps;
}

TEST(nested_exits) {
    for (uint i = 0; i < n; i++) {
        if (in[i] % 5 == 0) continue;
        for (uint j = i; j < 20; j++) {
            if (in[j] % 31 == 7) return;
            if (in[j] % 7 == 3) break;
            out[i] += in[j];
        }
    }
}

TEST(switches) {
    switch (in[0] % 7) {
    case 0: out[0] = in[1];
    case 1: out[1] = in[2] * 3; break;
    case 4: out[2] = uniform[0] & 1 ? in[3] : in[4] / 3; break;
    default: out[in[5] % WORDS] = 1;
    }
}

#ifdef __AMDGCN__
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
#endif

/* Clang assumes that OpenCL does not recurse, and asks for a dynamic stack only when a call is indirect. */
NOINLINE uint fibonacci(uint x);
uint (*global again)(uint) = fibonacci;
NOINLINE uint fibonacci(uint x) { return x < 2 ? x : again(x - 1) + 3 * again(x - 2) ^ x; }

TEST(recursion) { *out = fibonacci(in[0] % 7); }

typedef struct { uint words[24]; } record;

NOINLINE record reversed(record from, uint start) {
    record to;
    for (uint i = 0; i < 24; i++) to.words[i] = from.words[(start + 24 - i) % 24];
    return to;
}

TEST(stack_arguments) {
    *(global record *)out = reversed(*(const global record *)in, in[30] % 24);
}

NOINLINE uint twice(uint x) { return 2 * x; }
NOINLINE uint squared(uint x) { return x * x; }
NOINLINE uint halved(uint x) { return x / 2; }
uint (*global functions[])(uint) = {twice, squared, halved};

TEST(indirect_calls) { *out = functions[in[0] % 3](in[1]) + functions[n % 3](in[2]); }

TEST(indexed_registers) {
    VECTOR(uint, 16) vector;
    for (int i = 0; i < 16; i++) vector[i] = in[i];
    vector[uniform[0] % 16] = 5;
    out[0] = vector[uniform[1] % 16] + vector[in[20] % 16];
}

/* More live values than its limit of registers. */
#ifdef __AMDGCN__
__attribute__((amdgpu_num_vgpr(32)))
#endif
KERNEL(spills) {
    uint live[72];
#pragma unroll
    for (uint i = 0; i < 72; i++) live[i] = all_in[(id() + 97 * i) % 4096];
    for (uint round = 0; round < n / 4; round++)
#pragma unroll
        for (uint i = 0; i < 72; i++) live[i] += live[(i + 29) % 72] >> 3;
#pragma unroll
    for (uint i = 0; i < 72; i++) all_out[WORDS * id() + i % 4] ^= live[i];
}
