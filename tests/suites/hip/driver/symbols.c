/* Learns of kernels by listening when ROCr is given a code object, and asked for a descriptor's address.
 * Asking ROCr from a queue's thread could deadlock, as its loader waits for copies while it holds locks. */
#include <stdlib.h>
#include <string.h>

#include "driver.h"

typedef hsa_status_t GetInfo(hsa_executable_symbol_t, hsa_executable_symbol_info_t, void *);

static Kernel *_Atomic newest;
/* HIP asks for the kernels of a code object just after it has loaded it, on the same thread. */
static _Thread_local CodeObject *loading;

REPLACES hsa_status_t hsa_code_object_reader_create_from_memory(const void *bytes, size_t size,
                                                                hsa_code_object_reader_t *reader) {
    loading = malloc(sizeof *loading + size);
    if (!loading) FATAL("out of memory");
    loading->size = size;
    memcpy(loading->bytes, bytes, size);
    return NEXT(hsa_code_object_reader_create_from_memory)(bytes, size, reader);
}

static void remember(GetInfo *get_info, hsa_executable_symbol_t symbol, const Descriptor *address) {
    uint32_t length = 0;
    get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH, &length);
    Kernel *kernel = calloc(1, sizeof *kernel + length + 1);
    if (!kernel) FATAL("out of memory");
    get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME, kernel->symbol);
    kernel->object = loading;
    kernel->address = address;
    kernel->contents = *address;
    while (!__atomic_compare_exchange_n(&newest, &kernel->older, kernel, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {}
}

REPLACES hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t symbol,
                                                     hsa_executable_symbol_info_t attribute, void *value) {
    GetInfo *get_info = NEXT(hsa_executable_symbol_get_info);
    hsa_status_t status = get_info(symbol, attribute, value);
    if (status == HSA_STATUS_SUCCESS && attribute == HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT) {
        const Descriptor *address = *(const Descriptor **)value;
        if (address) remember(get_info, symbol, address); /* It is null until the executable is frozen. */
    }
    return status;
}

const Kernel *find_kernel(const Descriptor *descriptor) {
    for (const Kernel *kernel = newest; kernel; kernel = kernel->older) {
        if (kernel->address == descriptor && !memcmp(&kernel->contents, descriptor, sizeof *descriptor)) {
            return kernel;
        }
    }
    return NULL;
}
