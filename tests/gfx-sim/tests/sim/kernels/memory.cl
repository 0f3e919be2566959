#include "prelude.h"

typedef VECTOR(uint, 2) two;
typedef VECTOR(uint, 4) four;
typedef struct __attribute__((packed)) { uchar pad; uint word; ulong pair; } unaligned;

TEST(widths) {
    const global uchar *bytes = (const global uchar *)in;
    ((global four *)out)[0] = ((const global four *)in)[1].wzyx;
    ((global two *)out)[3] = ((const global two *)in)[in[0] % 8];
    ((global uchar *)out)[33] = bytes[in[1] % 64];
    ((global ushort *)out)[19] = in[2] >> 16;
    out[10] = (signed char)bytes[7] + ((const global short *)in)[9];
    out[11] = ((const global unaligned *)in)->word + fold(((const global unaligned *)in)->pair);
    out[12] = ((const global uchar *)uniform)[5] + ((const global short *)uniform)[n];
    VECTOR(ushort, 2) gathered = {((const global ushort *)in)[in[3] % 64], ((const global ushort *)in)[in[4] % 64]};
    out[13] = BITS(uint, gathered);
}

TEST(private_arrays) {
    uint words[40];
    uchar bytes[33];
    for (uint i = 0; i < 40; i++) words[i] = bytes[i % 33] = i * n;
    for (uint i = 0; i < n; i++) {
        words[in[i] % 40] += bytes[in[i + 1] % 33];
        bytes[in[i + 2] % 33] ^= i;
    }
    for (uint i = 0; i < 8; i++) out[i] = words[in[i] % 40];
}

KERNEL(shared_transpose) {
    SHARED four tile[128];
    SHARED ushort narrow[129];
    const global uint *in = all_in + WORDS * id();
    tile[item()] = *(const global four *)in;
    narrow[item()] = in[5];
    dynamic[item()] = in[6];
    sync();
    uint other = items() - 1 - item();
    *(global four *)(all_out + WORDS * id()) = tile[other] + narrow[other] + dynamic[other / 2] + dynamic[other / 2 + 9];
}

TEST(tree_reduction) {
    dynamic[item()] = in[0];
    for (uint step = items() / 2; step > 0; step /= 2) {
        sync();
        if (item() < step) dynamic[item()] += dynamic[item() + step];
    }
    sync();
    *out = dynamic[0];
}

TEST(global_exchange) {
    dynamic[item()] = id();
    out[0] = in[0];
    sync();
    out[1] = all_out[WORDS * dynamic[(item() + 40) % items()]];
}

NOINLINE uint exchange(uint *place, uint value) {
    uint old = *place;
    *place = value;
    return old;
}

TEST(generic_pointers) {
    uint own[4] = {1, 2, 3, 4};
    dynamic[item()] = 5;
    uint which = in[0] % 3, *place = which == 0 ? (uint *)&own[in[1] % 4] : which == 1 ? (uint *)&dynamic[item()] : (uint *)out;
    out[1] = exchange(place, in[2]);
    out[2] = own[0] + own[3] + dynamic[item()];
    out[3] = ON_GPU(__builtin_amdgcn_is_private(place) + 2 * __builtin_amdgcn_is_shared(place), (which + 1) % 3);
}

constant uint primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
global uint variables[480] = {9, 8, 7};
global uint *global pointers[] = {variables + 1, variables + 2};

TEST(variables_and_relocations) {
    if (id() > 2) variables[id()] = in[0];
    *out = primes[in[1] % 8] + primes[n % 8] + *pointers[in[2] % 2] + variables[id() * (in[3] % 2)];
}

#define RELAXED(operation, place, value) __scoped_atomic_fetch_##operation(place, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#define ATOMICS(space, words)                                               \
    RELAXED(add, &words[0], in[0]);                                         \
    RELAXED(sub, &words[1 + in[1] % 2], in[2]);                             \
    RELAXED(max, &words[3], in[3]);                                         \
    RELAXED(min, (space int *)&words[4], (int)in[4]);                       \
    RELAXED(xor, &words[5], in[5]);                                         \
    RELAXED(or, (space ulong *)&words[6], 1ul << in[6] % 50);               \
    RELAXED(add, (space ulong *)&words[8], (ulong)in[7] << 9);              \
    RELAXED(add, (space float *)&words[10 + in[1] % 2], (float)(in[8] % 100)); \
    RELAXED(add, (space double *)&words[12], (double)in[9]);                \
    RELAXED(add, (space uchar *)&words[14] + in[10] % 4, (uchar)in[11]);    \
    RELAXED(max, (space float *)&words[15], (float)in[12]);

TEST(global_atomics) { ATOMICS(global, all_out) }

TEST(shared_atomics) {
    if (item() < 16) dynamic[item()] = 0;
    sync();
    ATOMICS(local, dynamic)
    sync();
    *out = dynamic[item() % 16];
}

/* The work-groups take turns, in the host's order, to update plain memory. */
TEST(device_lock) {
    uint turn = group_id(0) + 3 * group_id(1);
    if (item() != 0) return;
    while (__scoped_atomic_load_n(all_out, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE) != turn) {}
    all_out[1 + lane()] = 3 * all_out[1 + lane()] + in[0];
    __scoped_atomic_store_n(all_out, turn + 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
}

TEST(system_scope) {
    out[0] = in[0];
    ((volatile global uint *)out)[1] = in[1];
    __atomic_store_n(out + 2, in[2], __ATOMIC_RELAXED);
    out[3] = in[3];
    __atomic_store_n(out + 4, in[4], __ATOMIC_RELEASE);
    out[5] = __atomic_exchange_n(out + 6, in[5], __ATOMIC_SEQ_CST);
}
