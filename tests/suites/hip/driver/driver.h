/* What the parts of the pretend driver share. The whole is preloaded into the program under test. */
#pragma once

#include <dlfcn.h>
#include <err.h>
#include <hsa/hsa.h>
#include <stdbool.h>
#include <stdint.h>

/* Marks a function that takes the place of one in libc, libnuma, libdrm, ROCr or HIP. */
#define REPLACES __attribute__((visibility("default")))
#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

/* What is not modelled ends the program, because skipping it would look like success. */
#define FATAL(...) (warnx("pretend GPU: " __VA_ARGS__), __builtin_abort())

/* The first fields of an amdhsa kernel descriptor. */
typedef struct {
    uint32_t group_segment_size;
    uint32_t private_segment_size;
    uint32_t kernarg_size;
    uint8_t rest[52];
} Descriptor;

typedef struct {
    size_t size;
    char bytes[];
} CodeObject;

typedef struct Kernel {
    struct Kernel *older;
    const CodeObject *object;
    const Descriptor *address;
    Descriptor contents; /* The address may be reused once the module is unloaded. */
    char symbol[];
} Kernel;

/* files.c */
int device_open(void);

/* kfd.c: answers as the system call would. */
int kfd_ioctl(unsigned long request, void *arguments);

/* queues.c */
uint32_t queue_create(void *ring, size_t ring_bytes, uint64_t *read_index, const uint64_t *write_index);
void queue_destroy(uint32_t id);

/* symbols.c: a kernel that came from a code object, or else NULL. */
const Kernel *find_kernel(const Descriptor *descriptor);

/* copies.c: if the kernel is the runtime's own, has its effect and returns true. */
bool run_runtime_kernel(const char *symbol, const hsa_kernel_dispatch_packet_t *packet);

/* simulator.c */
void simulate(const Kernel *kernel, const hsa_kernel_dispatch_packet_t *packet);
