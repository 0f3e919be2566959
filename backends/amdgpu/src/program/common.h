#ifndef PISA_AMD_H
#define PISA_AMD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef PISA_ASSERT
#ifdef __cplusplus
#define PISA_ASSERT(condition) static_assert(condition, #condition)
#else
#define PISA_ASSERT(condition) _Static_assert(condition, #condition)
#endif
#endif

#ifdef __cplusplus
#define PISA_ALIGNED(bytes) alignas(bytes)
#else
#define PISA_ALIGNED(bytes) _Alignas(bytes)
#endif

#ifdef __GNUC__
#define PISA_UNUSED __attribute__((unused))
#else
#define PISA_UNUSED
#endif

/* A kernel in a code object. KERNEL_PROCESSOR is one of these. */
typedef struct pisa_amd_kernel {
    const char *processor;
    const char *name;   /* for hipModuleGetFunction */
    const char *symbol; /* for hsa_executable_get_symbol_by_name */
    const unsigned char *object;
    size_t object_size;
    uint32_t argument_size; /* the bytes of KERNEL_arguments that the kernel may read */
    uint32_t shared_size;   /* memory for shared parameters lies after this */
    uint32_t private_size;
    uint32_t max_work_group_size;
} pisa_amd_kernel;

/* HIP fills these. Give it only the arguments before them. */
typedef struct pisa_hidden_arguments {
    uint32_t block_count[3];
    uint16_t group_size[3];
    uint16_t remainder[3];
    unsigned char reserved_1[16];
    uint64_t global_offset[3];
    uint16_t grid_dims;
    unsigned char reserved_2[6];
    void *printf_buffer;
    unsigned char reserved_3[176];
} pisa_hidden_arguments;

PISA_ASSERT(offsetof(pisa_hidden_arguments, global_offset) == 40);
PISA_ASSERT(offsetof(pisa_hidden_arguments, printf_buffer) == 72);
PISA_ASSERT(sizeof(pisa_hidden_arguments) == 256);

/* Fills the hidden arguments for a raw HSA dispatch with the same sizes. Each array has
   work_dim elements, no local size is zero, and global_offset may be null. */
static inline PISA_UNUSED void pisa_fill_hidden_arguments(pisa_hidden_arguments *hidden, uint32_t work_dim,
                                                          const uint32_t *global_size, const uint32_t *local_size,
                                                          const uint64_t *global_offset) {
    memset(hidden, 0, sizeof *hidden);
    hidden->grid_dims = (uint16_t)work_dim;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t global = axis < work_dim ? global_size[axis] : 1;
        uint32_t local = axis < work_dim ? local_size[axis] : 1;
        hidden->block_count[axis] = global / local;
        hidden->group_size[axis] = (uint16_t)local;
        hidden->remainder[axis] = (uint16_t)(global % local);
        hidden->global_offset[axis] = axis < work_dim && global_offset ? global_offset[axis] : 0;
    }
}

#endif
