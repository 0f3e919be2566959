/* Launches the kernels in one call each, and then as programs do that call HIP themselves. Each line of
 * output is a case, and main.rs has what it must say. */
#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"

/* conda-forge's runtime comes without headers. */
const char *hipGetErrorName(int status);
int hipMalloc(void **pointer, size_t size);
int hipMemset(void *pointer, int byte, size_t size);
int hipMemcpyDtoH(void *host, void *device, size_t size);
int hipStreamCreate(void **stream);
int hipDeviceSynchronize(void);
int hipModuleLoadData(void **module, const void *object);
int hipModuleGetFunction(void **function, void *module, const char *name);
int hipModuleGetGlobal(void **pointer, size_t *size, void *module, const char *name);
int hipModuleLaunchKernel(void *function, unsigned groups_x, unsigned groups_y, unsigned groups_z, unsigned size_x,
                          unsigned size_y, unsigned size_z, unsigned shared_bytes, void *stream, void **parameters,
                          void **extra);

#define OUT_WORDS 8
#define JOIN(name, processor, suffix) name##_##processor##suffix
#define EXPAND(name, processor, suffix) JOIN(name, processor, suffix)
#define KERNEL(name) EXPAND(name, PROCESSOR, )
#define RANGE(...) (&(pisa_amd_range){__VA_ARGS__})
#define LAUNCH(name, range, ...) \
    EXPAND(name, PROCESSOR, _launch)(module, stream, range, &(name##_amd_arguments){.arg_out = out, __VA_ARGS__})

static void *module, *stream, *out;

static void require(int status) {
    if (status == 0) return;
    fprintf(stderr, "%s\n", hipGetErrorName(status));
    exit(1);
}

/* Prints the first words of the output, or why the launch failed. */
static void report(const char *title, int words, int status) {
    uint32_t results[OUT_WORDS];
    require(hipDeviceSynchronize());
    require(hipMemcpyDtoH(results, out, sizeof results));
    require(hipMemset(out, 0, sizeof results));
    require(hipDeviceSynchronize());
    printf("%s:", title);
    if (status < 0) printf(" %s", pisa_amd_status_message(status));
    if (status > 0) printf(" HIP failed with error %d", status);
    for (int i = 0; i < words && status == 0; i++) printf(" %u", results[i]);
    printf("\n");
}

static void one_call(void) {
    const pisa_amd_range *one = RANGE(1, {1}, {1}), *wave = RANGE(1, {32}, {32});
    uint64_t printf_buffer = (uintptr_t)out + 24;

    report("printf buffer", 7, LAUNCH(range, RANGE(2, {8, 2}, {20, 3}, {5, 6}, printf_buffer)));
    report("no printf buffer", 7, LAUNCH(range, RANGE(1, {64, 9}, {10, 9}, {7, 9})));
    report("empty range", 1, LAUNCH(range, RANGE(2, {8, 1}, {8, 0})));
    report("four dimensions", 1, LAUNCH(range, RANGE(4, {1, 1, 1}, {1, 1, 1})));
    report("large group", 1, LAUNCH(range, RANGE(2, {64, 32}, {64, 32})));
    report("two shared", 7, LAUNCH(tiles, wave, .arg_first = pisa_shared(128), .arg_second = pisa_shared(128)));
    report("all shared", 1, LAUNCH(tile, one, .arg_only = pisa_shared(65536), .arg_size = pisa_u32(65536)));
    report("too much shared", 1, LAUNCH(tile, one, .arg_only = pisa_shared(65537)));
    report("recursion", 1, LAUNCH(deep, one, .arg_n = pisa_u32(100)));
    report("large frame", 1, LAUNCH(large_frame, one, .arg_n = pisa_u32(99)));
    report("required size", 2, LAUNCH(fixed, RANGE(2, {8, 4}, {16, 3})));
    report("other size", 2, LAUNCH(fixed, RANGE(2, {4, 8}, {16, 8})));
    report("65536 groups", 2, LAUNCH(groups, RANGE(2, {1, 1}, {1, 65536})));
    report("65537 groups", 2, LAUNCH(groups, RANGE(3, {1, 1, 1}, {1, 1, 65537})));
    report("no parameters", 0, EXPAND(idle, PROCESSOR, _launch)(module, stream, one, NULL));
    report("register's name", 1, LAUNCH(pisa_q8_0, one));
    report("no module", 0, EXPAND(idle, PROCESSOR, _launch)(NULL, stream, one, NULL));
}

/* One work-group of 32, with the parameters alone. */
static int launch_by_name(const char *name, size_t size, void *arguments, uint32_t shared_bytes) {
    void *function, *extra[] = {(void *)1, arguments, (void *)2, &size, (void *)3};
    int status = hipModuleGetFunction(&function, module, name);
    return status ? status : hipModuleLaunchKernel(function, 1, 1, 1, 32, 1, 1, shared_bytes, NULL, NULL, extra);
}

static int launch_plainly(const pisa_amd_kernel *kernel, void *arguments) {
    return launch_by_name(kernel->name, kernel->arguments_size, arguments, pisa_amd_place_shared(kernel, arguments));
}

#define PLAINLY(name, ...) launch_plainly(&KERNEL(name), &(name##_amd_arguments){.arg_out = out, __VA_ARGS__})

static void plain_calls(void) {
    static const char *const names[] = {NAMES};
    void *variable;
    size_t size;
    uint32_t value;

    report("plain two shared", 7, PLAINLY(tiles, .arg_first = pisa_shared(128), .arg_second = pisa_shared(128)));
    report("plain all shared", 1, PLAINLY(tile, .arg_only = pisa_shared(65536), .arg_size = pisa_u32(65536)));
    report("plain too much shared", 1, PLAINLY(tile, .arg_only = pisa_shared(65537)));
    report("plain recursion", 1, PLAINLY(deep, .arg_n = pisa_u32(100)));
    report("plain large frame", 1, PLAINLY(large_frame, .arg_n = pisa_u32(99)));
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        report(names[i], 1, launch_by_name(names[i], sizeof out, &out, 0));
    }
    report("descriptor's name", 1, PLAINLY(idle_kd));
    require(hipModuleGetGlobal(&variable, &size, module, "v1"));
    require(hipMemcpyDtoH(&value, variable, sizeof value));
    printf("variable: %u\n", value);
}

int main(void) {
    require(hipModuleLoadData(&module, KERNEL(range).object));
    require(hipStreamCreate(&stream));
    require(hipMalloc(&out, 4 * OUT_WORDS));
    require(hipMemset(out, 0, 4 * OUT_WORDS));
    require(hipDeviceSynchronize());
#ifdef DEPTH
    report("recursion", 1, LAUNCH(deep, RANGE(1, {1}, {1}), .arg_n = pisa_u32(DEPTH)));
    return 0;
#endif
    one_call();
    plain_calls();
}
