#ifndef PISA_AMD_HIP_1
#define PISA_AMD_HIP_1

/* Each kernel has two functions, which return a pisa_amd_status, or else a hipError_t, which is positive.
 *
 *   KERNEL_PROCESSOR_launch(module, stream, range, arguments)
 *       Queues the kernel through HIP. The module comes from hipModuleLoadData. A shared parameter holds
 *       a size. The kernel sees the whole of the range, which may end in partial work-groups.
 *   KERNEL_PROCESSOR_check_range(range)
 *       Makes the same checks of a range, for a launch by other means.
 *
 * Only a program that calls the first needs HIP's library, and none needs its headers. */
enum pisa_amd_status {
    PISA_AMD_OK = 0,
    PISA_AMD_ERROR_WORK_DIM = -1,
    PISA_AMD_ERROR_LOCAL_SIZE = -2,
    PISA_AMD_ERROR_REQUIRED_SIZE = -3,
    PISA_AMD_ERROR_GROUP_COUNT = -4,
    PISA_AMD_ERROR_SHARED_MEMORY = -5
};

PISA_INLINE const char *pisa_amd_status_message(int pisa_code) {
    switch (pisa_code) {
    case PISA_AMD_OK: return "success";
    case PISA_AMD_ERROR_WORK_DIM: return "work_dim is not 1, 2 or 3";
    case PISA_AMD_ERROR_LOCAL_SIZE: return "a work-group is empty, or has more than 1024 work-items";
    case PISA_AMD_ERROR_REQUIRED_SIZE: return "the local size is not the kernel's .reqd_work_group_size";
    case PISA_AMD_ERROR_GROUP_COUNT: return "the processor cannot number so many work-groups along y or z";
    case PISA_AMD_ERROR_SHARED_MEMORY: return "a work-group needs more than 64 KiB of shared memory";
    default: return "HIP failed, and hipGetErrorString says why";
    }
}

/* For a call of hipModuleLaunchKernel. Turns the sizes in a KERNEL_amd_arguments into addresses, and returns
 * the value for sharedMemBytes. If the memory does not fit, that is one which HIP refuses. */
PISA_INLINE uint32_t pisa_amd_place_shared(const pisa_amd_kernel *pisa_kernel, void *pisa_arguments) {
    const pisa_amd_shared_parameter *pisa_first = pisa_kernel->shared_parameters, *pisa_parameter;
    uint64_t pisa_end = pisa_kernel->shared_size;
    uint32_t pisa_size = 0, pisa_address;

    for (pisa_parameter = pisa_first; pisa_parameter->alignment; pisa_parameter++) {
        unsigned char *pisa_slot = (unsigned char *)pisa_arguments + pisa_parameter->offset;
        __builtin_memcpy(&pisa_size, pisa_slot, 4);
        pisa_end += (0 - pisa_end) & (pisa_parameter->alignment - 1);
        pisa_address = (uint32_t)pisa_end;
        __builtin_memcpy(pisa_slot, &pisa_address, 4);
        pisa_end += pisa_size;
    }
    if (pisa_end > 65536) return UINT32_MAX;
    /* HIP aligns a kernel's only shared parameter itself, and gives it four bytes. */
    if (pisa_parameter == pisa_first + 1) return pisa_size > 4 ? pisa_size - 4 : 0;
    return (uint32_t)pisa_end - pisa_kernel->shared_size;
}

/* The rest serves the functions of each kernel. A required size of zero allows any. */
PISA_INLINE int pisa_amd_check_range(const pisa_amd_range *pisa_where, const uint32_t pisa_required[3],
                                     uint32_t pisa_max_groups_yz) {
    uint64_t pisa_items = 1;
    uint32_t pisa_axis;

    if (pisa_where->work_dim < 1 || pisa_where->work_dim > 3) return PISA_AMD_ERROR_WORK_DIM;
    for (pisa_axis = 0; pisa_axis < 3; pisa_axis++) {
        int pisa_used = pisa_axis < pisa_where->work_dim;
        uint64_t pisa_global = pisa_used ? pisa_where->global_size[pisa_axis] : 1;
        uint64_t pisa_local = pisa_used ? pisa_where->local_size[pisa_axis] : 1;
        pisa_items *= pisa_local;
        if (pisa_items == 0 || pisa_items > 1024) return PISA_AMD_ERROR_LOCAL_SIZE;
        if (pisa_required[pisa_axis] && pisa_local != pisa_required[pisa_axis]) return PISA_AMD_ERROR_REQUIRED_SIZE;
        if (pisa_axis > 0 && pisa_global > pisa_local * pisa_max_groups_yz) return PISA_AMD_ERROR_GROUP_COUNT;
    }
    return PISA_AMD_OK;
}

/* Names of their own keep these from clashing with HIP's declarations, whichever come first. */
extern int pisa_hip_get_function(void **, void *, const char *) __asm__("hipModuleGetFunction");
extern int pisa_hip_launch(void *, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, size_t, void *,
                           void **, void **, void *, void *, uint32_t) __asm__("hipExtModuleLaunchKernel");

/* `entry` names the kernel in the form whose one argument is the whole buffer, so that HIP changes none
 * of it. The range has been checked, and `kernarg` has room for kernarg_size bytes. */
PISA_INLINE int pisa_amd_launch_entry(void *pisa_module, void *pisa_stream, const pisa_amd_range *pisa_where,
                                      const void *pisa_arguments, const pisa_amd_kernel *pisa_kernel,
                                      const char *pisa_entry, void *pisa_kernarg) {
    int32_t pisa_shared_end = pisa_amd_fill_kernarg(pisa_kernarg, pisa_kernel, pisa_where, pisa_arguments);
    uint32_t pisa_global[3] = {1, 1, 1}, pisa_local[3] = {1, 1, 1}, pisa_axis;
    void *pisa_function;
    int pisa_code;

    if (pisa_shared_end < 0) return PISA_AMD_ERROR_SHARED_MEMORY;
    for (pisa_axis = 0; pisa_axis < pisa_where->work_dim; pisa_axis++) {
        pisa_global[pisa_axis] = pisa_where->global_size[pisa_axis];
        pisa_local[pisa_axis] = pisa_where->local_size[pisa_axis];
        if (pisa_global[pisa_axis] == 0) return PISA_AMD_OK;
    }
    pisa_code = pisa_hip_get_function(&pisa_function, pisa_module, pisa_entry);
    if (pisa_code) return pisa_code;
    return pisa_hip_launch(pisa_function, pisa_global[0], pisa_global[1], pisa_global[2], pisa_local[0], pisa_local[1],
                           pisa_local[2], (uint32_t)pisa_shared_end - pisa_kernel->shared_size, pisa_stream,
                           &pisa_kernarg, NULL, NULL, NULL, 0);
}

#endif
