#ifndef PISA_AMD_1
#define PISA_AMD_1

/* A list of these ends with an alignment of zero. */
typedef struct pisa_amd_shared_parameter {
    uint32_t offset;
    uint32_t alignment;
} pisa_amd_shared_parameter;

/* A kernel in a code object. Each KERNEL_PROCESSOR below is one of these. */
typedef struct pisa_amd_kernel {
    const char *processor;
    const char *name;   /* for hipModuleGetFunction */
    const char *symbol; /* for hsa_executable_get_symbol_by_name */
    const unsigned char *object;
    size_t object_size;
    uint32_t arguments_size; /* without the hidden arguments, which HIP adds itself */
    uint32_t hidden_offset;
    uint32_t kernarg_size;   /* with them */
    uint32_t shared_size;    /* without the memory of shared parameters */
    uint32_t private_size;
    uint32_t max_work_group_size;
    const pisa_amd_shared_parameter *shared_parameters;
} pisa_amd_kernel;

typedef struct pisa_amd_hidden_arguments {
    uint32_t block_count[3];
    uint16_t group_size[3];
    uint16_t remainder[3];
    unsigned char reserved_1[16];
    uint64_t global_offset[3];
    uint16_t grid_dims;
    unsigned char reserved_2[6];
    uint64_t printf_buffer;
    unsigned char reserved_3[176];
} pisa_amd_hidden_arguments;

PISA_ASSERT(offsetof(pisa_amd_hidden_arguments, global_offset) == 40);
PISA_ASSERT(offsetof(pisa_amd_hidden_arguments, printf_buffer) == 72);
PISA_ASSERT(sizeof(pisa_amd_hidden_arguments) == 256);

/* The sizes must be those of the dispatch packet. Axes from work_dim on are ignored. */
typedef struct pisa_amd_range {
    uint32_t work_dim;
    uint32_t local_size[3];
    uint32_t global_size[3];
    uint64_t global_offset[3];
    uint64_t printf_buffer;
} pisa_amd_range;

/* Fills the kernarg_size bytes of a raw HSA dispatch from a KERNEL_amd_arguments: copies them, turns
 * the size in each shared parameter into an address, and adds the hidden arguments. Returns the
 * packet's group_segment_size, or -1 if a work-group of that size or with that memory cannot run. */
PISA_INLINE int32_t pisa_amd_fill_kernarg(void *pisa_kernarg, const pisa_amd_kernel *pisa_kernel,
                                          const pisa_amd_range *pisa_where, const void *pisa_arguments) {
    unsigned char *pisa_bytes = (unsigned char *)pisa_kernarg;
    const pisa_amd_shared_parameter *pisa_parameter = pisa_kernel->shared_parameters;
    uint64_t pisa_shared_end = pisa_kernel->shared_size, pisa_items = 1;
    pisa_amd_hidden_arguments pisa_hidden;
    uint32_t pisa_axis;

    if (pisa_where->work_dim < 1 || pisa_where->work_dim > 3) return -1;
    __builtin_memset(&pisa_hidden, 0, sizeof pisa_hidden);
    pisa_hidden.grid_dims = (uint16_t)pisa_where->work_dim;
    pisa_hidden.printf_buffer = pisa_where->printf_buffer;
    for (pisa_axis = 0; pisa_axis < 3; pisa_axis++) {
        int pisa_used = pisa_axis < pisa_where->work_dim;
        uint32_t pisa_global = pisa_used ? pisa_where->global_size[pisa_axis] : 1;
        uint32_t pisa_local = pisa_used ? pisa_where->local_size[pisa_axis] : 1;
        pisa_items *= pisa_local;
        if (pisa_items == 0 || pisa_items > pisa_kernel->max_work_group_size) return -1;
        pisa_hidden.block_count[pisa_axis] = pisa_global / pisa_local;
        pisa_hidden.group_size[pisa_axis] = (uint16_t)pisa_local;
        pisa_hidden.remainder[pisa_axis] = (uint16_t)(pisa_global % pisa_local);
        pisa_hidden.global_offset[pisa_axis] = pisa_used ? pisa_where->global_offset[pisa_axis] : 0;
    }
    __builtin_memset(pisa_bytes, 0, pisa_kernel->hidden_offset);
    if (pisa_kernel->arguments_size) __builtin_memcpy(pisa_bytes, pisa_arguments, pisa_kernel->arguments_size);
    __builtin_memcpy(pisa_bytes + pisa_kernel->hidden_offset, &pisa_hidden, sizeof pisa_hidden);
    for (; pisa_parameter->alignment; pisa_parameter++) {
        uint32_t pisa_size, pisa_address;
        __builtin_memcpy(&pisa_size, pisa_bytes + pisa_parameter->offset, 4);
        pisa_shared_end += (0 - pisa_shared_end) & (pisa_parameter->alignment - 1);
        pisa_address = (uint32_t)pisa_shared_end;
        __builtin_memcpy(pisa_bytes + pisa_parameter->offset, &pisa_address, 4);
        pisa_shared_end += pisa_size;
    }
    return pisa_shared_end > 65536 ? -1 : (int32_t)pisa_shared_end;
}

#endif
