/* Calls the launchers of kernels.pisa as a user would. The argument names the case to run. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unwind.h>

#include "kernels.h"
#include "newer.h" /* the same kernels for sve2p2, with signatures and the prefix newer_ */

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "host.c:%d: %s\n", __LINE__, #condition), _Exit(1)))

/* The program is linked to call this for getauxval, so that a case can change what the processor has. */
static unsigned long hwcap_flipped, hwcap2_flipped;
unsigned long __real_getauxval(unsigned long type);
unsigned long __wrap_getauxval(unsigned long type) {
    return __real_getauxval(type) ^ (type == AT_HWCAP ? hwcap_flipped : type == AT_HWCAP2 ? hwcap2_flipped : 0);
}

static pisa_range line(uint64_t global, uint32_t local) {
    return (pisa_range){.work_dim = 1, .local_size = {local}, .global_size = {global}};
}

enum { X = 45, Y = 5, Z = 3 };
static const pisa_range uneven = {.work_dim = 3, .local_size = {20, 2, 2}, .global_size = {X, Y, Z}};
static uint32_t counters[Z][Y][X], open_flag = 1;

/* Checks that just the work-groups from `first` up to `end` have run, once, and starts afresh. */
static void check_visited(uint64_t first, uint64_t end) {
    for (int z = 0; z < Z; z++)
        for (int y = 0; y < Y; y++)
            for (int x = 0; x < X; x++) {
                uint64_t group = x / 20 + 3 * (y / 2 + 3 * (z / 2));
                uint32_t mark = 1 | (x < 40 ? 20 : 5) << 8 | (y < 4 ? 2 : 1) << 16 | (z < 2 ? 2 : 1) << 24;
                CHECK(counters[z][y][x] == (group >= first && group < end ? mark : 0));
            }
    memset(counters, 0, sizeof counters);
}

static void slices(void) {
    visit_in_turn_arguments arguments = {counters, &open_flag};
    CHECK(pisa_group_count(&uneven) == 18);
    CHECK(visit_run(&uneven, counters) == PISA_OK);
    check_visited(0, 18);
    for (uint64_t first = 0; first < 20; first++)
        for (uint64_t count = 0; count < 20; count += 1 + count / 2) {
            CHECK(visit_launch_slice(&uneven, &arguments, first, count) == PISA_OK);
            check_visited(first, first + count);
            CHECK(visit_in_turn_launch_slice(&uneven, &arguments, first, count) == PISA_OK);
            check_visited(first, first + count);
        }
}

static void errors(void) {
#define REFUSED(change, status)                        \
    do {                                               \
        pisa_range range = uneven;                     \
        change;                                        \
        CHECK(visit_run(&range, counters) == status);  \
        check_visited(0, 0);                           \
    } while (0)
    REFUSED(range.work_dim = 0, PISA_ERROR_WORK_DIM);
    REFUSED(range.work_dim = 4, PISA_ERROR_WORK_DIM);
    REFUSED(range.local_size[1] = 0, PISA_ERROR_LOCAL_SIZE);
    REFUSED(range.local_size[0] = 257, PISA_ERROR_LOCAL_SIZE);
    REFUSED(range.local_size[2] = 1u << 31, PISA_ERROR_LOCAL_SIZE);
    REFUSED(range.global_size[1] = (2ull << 32) - 1, PISA_ERROR_GLOBAL_SIZE);
    REFUSED(range.global_offset[2] = -1, PISA_ERROR_GLOBAL_SIZE);
    REFUSED(range.global_size[1] = 0, PISA_OK);
    for (int word = 0; word < 4; word++) REFUSED(range.reserved[word] = 1, PISA_ERROR_RESERVED);

    pisa_range range = {.work_dim = 2, .local_size = {8, 2, 77}, .global_size = {9, 3}};
    CHECK(fixed_run(&range) == PISA_OK);
    range.work_dim = 1;
    CHECK(fixed_run(&range) == PISA_ERROR_REQUIRED_SIZE);
    CHECK(strstr(pisa_status_message(PISA_ERROR_REQUIRED_SIZE), "reqd_work_group_size"));
}

static void workspace(void) {
    uint32_t out[100];
    pisa_range range = line(100, 100);
    CHECK(mirror_run(&range, out, pisa_shared(65536 - 1024)) == PISA_OK);
    CHECK(mirror_run(&range, out, pisa_shared(65536 - 1023)) == PISA_ERROR_SHARED_SIZE);
    CHECK(mirror_run(&range, out, pisa_shared(-1)) == PISA_ERROR_SHARED_SIZE);

    mirror_arguments arguments = {.arg_out = out, .arg_dynamic = pisa_shared(400)};
    size_t size = 0;
    CHECK(mirror_workspace_size(&range, &arguments, &size) == PISA_OK && size > 1424);
    unsigned char *memory = memset(malloc(size + 2), 0xa5, size + 2);
    range.workspace = memory + 1;
    range.workspace_size = size - 1;
    CHECK(mirror_launch(&range, &arguments) == PISA_ERROR_WORKSPACE);
    range.workspace_size = size;
    for (int round = 0; round < 2; round++) {
        memset(out, 0xff, sizeof out);
        CHECK(mirror_launch(&range, &arguments) == PISA_OK);
        for (uint32_t i = 0; i < 100; i++) CHECK(out[i] == 2 * (99 - i));
    }
    CHECK(memory[0] == 0xa5 && memory[size + 1] == 0xa5 && memchr(memory, 99, size));
}

enum { THREADS = 4, CONTENDERS = 40000 };
static struct { _Alignas(16) uint32_t count; float ones; uint64_t sum, pair[2]; } places;
static pthread_barrier_t start;

static void *contend_in_thread(void *index) {
    pisa_range range = line(CONTENDERS, 4);
    contend_arguments arguments = {&places};
    uint64_t share = pisa_group_count(&range) / THREADS;
    pthread_barrier_wait(&start);
    CHECK(contend_launch_slice(&range, &arguments, (uintptr_t)index * share, share) == PISA_OK);
    return 0;
}

static void threads(void) {
    pthread_t all[THREADS];
    pthread_barrier_init(&start, 0, THREADS);
    for (uintptr_t i = 0; i < THREADS; i++) CHECK(!pthread_create(all + i, 0, contend_in_thread, (void *)i));
    for (int i = 0; i < THREADS; i++) pthread_join(all[i], 0);
    uint64_t sum = (uint64_t)CONTENDERS * (CONTENDERS - 1) / 2;
    CHECK(places.count == CONTENDERS && places.ones == CONTENDERS && places.sum == sum);
    CHECK(places.pair[0] == CONTENDERS && places.pair[1] == sum);
}

/* In registers.s: launches with marks in every register that a function must keep, and an unusual
 * FPCR. Returns the status, or -1 if any of them has changed. */
typedef int launcher(const pisa_range *, const void *);
int launch_watching_registers(const pisa_range *, const void *, launcher *);

static void stack(void) {
    launcher *launchers[] = {recurse_launch, recurse_in_turn_launch};
    for (int i = 0; i < 2; i++) {
        uint32_t cell[2] = {7, 0}, expected = 7;
        for (uint32_t depth = 1; depth <= 500; depth++) expected = 3 * expected + depth;
        pisa_range range = line(40, 40);
        recurse_arguments arguments = {cell, pisa_u32(500)};
        CHECK(launch_watching_registers(&range, &arguments, launchers[i]) == PISA_OK && cell[1] == expected);
        cell[1] = 0;
        range.stack_size = 4096;
        CHECK(launch_watching_registers(&range, &arguments, launchers[i]) == PISA_ERROR_STACK_OVERFLOW && !cell[1]);
        range.stack_size = 8 << 20;
        CHECK(launchers[i](&range, &arguments) == PISA_OK && cell[1] == expected);
        range.stack_size = -1;
        CHECK(launchers[i](&range, &arguments) == PISA_ERROR_STACK_SIZE);
        range.stack_size = 0;
        arguments.arg_levels = pisa_i32(-1);
        CHECK(launchers[i](&range, &arguments) == PISA_ERROR_STACK_OVERFLOW);
    }
    visit_arguments arguments = {counters};
    CHECK(launch_watching_registers(&uneven, &arguments, visit_launch) == PISA_OK);
}

static void *caller_of_faulting;

static _Unwind_Reason_Code succeed_at_caller(struct _Unwind_Context *frame, void *unused) {
    if ((void *)_Unwind_GetIP(frame) == caller_of_faulting) _Exit(0);
    return _URC_NO_REASON;
}

static void on_fault(int signal) {
    _Unwind_Backtrace(succeed_at_caller, 0);
    CHECK(!"the unwinder got out of the kernel");
}

/* The kernel faults three calls deep, on the stack in its workspace. */
static void unwinding(void) {
    pisa_range range = line(1, 1);
    caller_of_faulting = __builtin_return_address(0);
    signal(SIGSEGV, on_fault);
    recurse_run(&range, 0, pisa_u32(3));
    CHECK(!"the kernel faulted");
}

static void variables(void) {
    uint64_t *total = total_address();
    void *buffer = 0;
    pisa_range range = line(1, 1);
    range.printf_buffer = &buffer;
    CHECK(*total == 5 && total_bytes == 8);
    *total += 10;
    CHECK(accumulate_run(&range, pisa_u64(100)) == PISA_OK && *total == 115 && buffer == &buffer);
    CHECK(*(char *const *)total_pointer_address() == (char *)total + 4);
    CHECK((uintptr_t)placed_address() % 64 == 0 && !memcmp(placed_address(), "\1\2\3", placed_bytes));
    CHECK(*(uint64_t *)newer_total_address() == 5);
}

static void types(void) {
    float data[2] = {2}, addends[3] = {0, 0, 0.25f};
    pisa_range range = line(1, 1);
    CHECK(scale_run(&range, pisa_u8(9), data, pisa_f32(2.5f), pisa_bytes12_from(addends)) == PISA_OK);
    CHECK(data[0] == 5.25f && ((uint8_t *)data)[4] == 9);

    /* The kernel has no instruction of SVE2p2, so it is enough to claim that. */
    hwcap_flipped = ~getauxval(AT_HWCAP) & 1ul << 41;
    CHECK(newer_scale_run(&range, 3, data, 2, addends) == PISA_OK);
    CHECK(data[0] == 10.75f && ((uint8_t *)data)[4] == 3);
}

static void features(void) {
    pisa_range range = {.work_dim = 2, .local_size = {8, 2}, .global_size = {8, 2}};
    /* A handler for illegal instructions is no sign that anything emulates them. */
    signal(SIGILL, on_fault);
    hwcap_flipped = getauxval(AT_HWCAP) & 1ul << 41;
    CHECK(fixed_supported() && fixed_run(&range) == PISA_OK);
    CHECK(!newer_fixed_supported() && newer_fixed_run(&range) == PISA_ERROR_PROCESSOR);
    hwcap_flipped ^= 1ul << 41;
    CHECK(newer_fixed_supported() && newer_fixed_run(&range) == PISA_OK);

    /* Atomics and SVE, then SVE2, I8MM and BF16. A processor with only SME lacks just the second. */
    static const unsigned long needed[][2] = {{1 << 8}, {1 << 22}, {0, 1 << 1}, {0, 1 << 9}, {0, 1 << 12}};
    for (int i = 0; i < 5; i++) {
        hwcap_flipped = needed[i][0];
        hwcap2_flipped = needed[i][1];
        CHECK(!fixed_supported() && fixed_run(&range) == PISA_ERROR_PROCESSOR);
    }
}

static void indirect_calls(void) {
    uint32_t data[4] = {10, 1, 20, 2};
    pisa_range range = line(4, 4);
    CHECK(dispatch_run(&range, data) == PISA_OK);
    CHECK(data[0] == 20 && data[1] == 3 * 5 + 1 && data[2] == 40 && data[3] == 3 * 16 + 2);
}

/* A little of everything: a launch in place, in a workspace and in turns, indirect calls, and an overflow. */
static void each_launcher(void) {
    uint32_t out[4], cell[2] = {7, 0};
    float data[2] = {2}, addends[3] = {0, 0, 0.25f};
    pisa_range range = line(4, 4), one = line(1, 1);
    CHECK(scale_supported());
    CHECK(scale_run(&one, pisa_u8(9), data, pisa_f32(2.5f), pisa_bytes12_from(addends)) == PISA_OK && data[0] == 5.25f);
    CHECK(mirror_run(&range, out, pisa_shared(16)) == PISA_OK && out[0] == 6 && out[3] == 0);
    CHECK(recurse_in_turn_run(&range, cell, pisa_u32(1)) == PISA_OK && cell[1] == 22);
    indirect_calls();
    range.stack_size = 16;
    CHECK(recurse_run(&range, cell, pisa_i32(-1)) == PISA_ERROR_STACK_OVERFLOW);
}

/* For an object with several versions. The second launch finds no SVE2. */
static void variables_are_shared(void) {
    void *buffer;
    pisa_range range = line(1, 1);
    range.printf_buffer = &buffer;
    CHECK(accumulate_run(&range, pisa_u64(100)) == PISA_OK);
    hwcap2_flipped = 1 << 1;
    CHECK(accumulate_run(&range, pisa_u64(20)) == PISA_OK && *(uint64_t *)total_address() == 125);
}

/* A caller may leave its data in ZA, with TPIDR2 saying where a callee that needs ZA must save it. */
static void dormant_za(void) {
    static _Alignas(16) uint8_t row[256], after[256], saved[256 * 256];
    static _Alignas(16) struct { void *buffer; uint16_t rows; } block = {saved, 1};
    enum { ZA_ONLY = 2, DIVIDED_BY_ZERO = 2 };
    uint32_t cell[2] = {7, 0};
    pisa_range range = line(4, 4);
    for (int i = 0; i < 256; i++) row[i] = i + 1;
    for (int overflows = 0; overflows < 2; overflows++) {
        uint64_t modes, flags, bytes;
        void *pointer;
        range.stack_size = overflows ? 16 : 0;
        __asm__ volatile(".arch_extension sme\n smstart za\n mov w12, 0\n ldr za[w12, 0], [%0]\n"
                         "msr tpidr2_el0, %1\n msr fpsr, %2"
                         : : "r"(row), "r"(&block), "r"((uint64_t)DIVIDED_BY_ZERO) : "x12", "memory");
        int status = recurse_run(&range, cell, pisa_u32(50));
        __asm__ volatile(".arch_extension sme\n mrs %0, svcr\n mrs %1, fpsr\n mrs %2, tpidr2_el0\n rdsvl %3, 1\n mov w12, 0\n"
                         "str za[w12, 0], [%4]\n msr tpidr2_el0, xzr\n smstop za"
                         : "=&r"(modes), "=&r"(flags), "=&r"(pointer), "=&r"(bytes) : "r"(after) : "x12", "memory");
        CHECK(status == (overflows ? PISA_ERROR_STACK_OVERFLOW : PISA_OK));
        CHECK(modes == ZA_ONLY && flags == DIVIDED_BY_ZERO && pointer == &block && !memcmp(row, after, bytes));
    }
}

static void succeed(int signal) { _Exit(0); }

/* Shows that branch targets are being checked, by calling past a landing pad. */
static void missed_landing_pad(void) {
    int (*volatile past_the_pad)(void) = (int (*)(void))((uintptr_t)fixed_supported + 4);
    signal(SIGILL, succeed);
    past_the_pad();
    CHECK(!"the call faulted");
}

static void old_processor(void) {
    size_t size;
    mirror_arguments arguments = {counters, pisa_shared(4)};
    CHECK(!visit_supported() && visit_run(&uneven, counters) == PISA_ERROR_PROCESSOR);
    CHECK(mirror_workspace_size(&uneven, &arguments, &size) == PISA_ERROR_PROCESSOR);
}

int main(int count, char **words) {
#define CASE(name) {#name, name}
    static const struct { const char *name; void (*volatile run)(void); } cases[] = {
        CASE(slices), CASE(errors), CASE(workspace), CASE(threads), CASE(stack),
        CASE(unwinding), CASE(variables), CASE(types), CASE(old_processor), CASE(features),
        CASE(indirect_calls), CASE(missed_landing_pad), CASE(each_launcher), CASE(variables_are_shared),
        CASE(dormant_za),
    };
    if (getenv("FLIPPED")) hwcap_flipped = strtoul(getenv("FLIPPED"), 0, 0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (count == 2 && !strcmp(words[1], cases[i].name)) return cases[i].run(), 0;
    CHECK(!"the case exists");
}
