/* The requests that ROCr makes of /dev/kfd. */
#include <errno.h>
#include <linux/kfd_ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "driver.h"

#define GPU_ID 1 /* as in topology.rs */
#define PAGE 4096
#define FOUR_GIB (1ull << 32)

static int get_version(struct kfd_ioctl_get_version_args *version) {
    /* Later versions promise requests that older headers do not describe. */
    *version = (struct kfd_ioctl_get_version_args){.major_version = 1, .minor_version = 11};
    return 0;
}

static int get_apertures(struct kfd_ioctl_get_process_apertures_new_args *list) {
    /* Shared and private memory lie above the host's 47 bits, and global memory is all of those. */
    *(struct kfd_process_device_apertures *)list->kfd_process_device_apertures_ptr =
        (struct kfd_process_device_apertures){
            .lds_base = 1ull << 48,
            .lds_limit = (1ull << 48) + FOUR_GIB - 1,
            .scratch_base = 2ull << 48,
            .scratch_limit = (2ull << 48) + FOUR_GIB - 1,
            .gpuvm_base = 1 << 16,
            .gpuvm_limit = (1ull << 47) - 1,
            .gpu_id = GPU_ID,
        };
    list->num_of_nodes = 1;
    return 0;
}

static int allocate(struct kfd_ioctl_alloc_memory_of_gpu_args *memory) {
    static _Atomic uint64_t handles;
    memory->handle = ++handles;
    if (memory->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) return 0;
    /* ROCr has only reserved the addresses, and never maps what the host is not meant to see. */
    memory->mmap_offset = PAGE;
    return mprotect((void *)memory->va_addr, memory->size, PROT_READ | PROT_WRITE);
}

static int map(struct kfd_ioctl_map_memory_to_gpu_args *mapping) {
    mapping->n_success = mapping->n_devices;
    return 0;
}

static int unmap(struct kfd_ioctl_unmap_memory_from_gpu_args *mapping) {
    mapping->n_success = mapping->n_devices;
    return 0;
}

static int available_memory(struct kfd_ioctl_get_available_memory_args *memory) {
    memory->available = FOUR_GIB;
    return 0;
}

static int create_event(struct kfd_ioctl_create_event_args *event) {
    static _Atomic uint32_t events;
    event->event_id = event->event_trigger_data = ++events;
    event->event_slot_index = event->event_id % KFD_SIGNAL_EVENT_LIMIT;
    event->event_page_offset = PAGE;
    return 0;
}

static int wait_events(struct kfd_ioctl_wait_events_args *wait) {
    /* No event ever fires: after a timeout, ROCr looks at the signal itself. */
    usleep(500);
    wait->wait_result = KFD_IOC_WAIT_RESULT_TIMEOUT;
    return 0;
}

static int create_queue(struct kfd_ioctl_create_queue_args *queue) {
    if (queue->queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL) FATAL("only AQL queues are modelled");
    queue->queue_id = queue_create((void *)queue->ring_base_address, queue->ring_size,
                                   (uint64_t *)queue->read_pointer_address, (uint64_t *)queue->write_pointer_address);
    queue->doorbell_offset = 0; /* Queues are polled, so all can share a doorbell that nobody hears. */
    return 0;
}

static int destroy_queue(struct kfd_ioctl_destroy_queue_args *queue) {
    queue_destroy(queue->queue_id);
    return 0;
}

static int get_clocks(struct kfd_ioctl_get_clock_counters_args *clocks) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    clocks->system_clock_freq = 1000000000;
    clocks->system_clock_counter = now.tv_sec * clocks->system_clock_freq + now.tv_nsec;
    clocks->gpu_clock_counter = clocks->cpu_clock_counter = clocks->system_clock_counter;
    return 0;
}

static int xnack_mode(struct kfd_ioctl_set_xnack_mode_args *mode) {
    mode->xnack_enabled = 0;
    return 0;
}

int kfd_ioctl(unsigned long request, void *arguments) {
    /* By number alone, because a request's size grows from one kernel to the next. */
    switch (_IOC_NR(request)) {
    case _IOC_NR(AMDKFD_IOC_GET_VERSION): return get_version(arguments);
    case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW): return get_apertures(arguments);
    case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU): return allocate(arguments);
    case _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU): return map(arguments);
    case _IOC_NR(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU): return unmap(arguments);
    case _IOC_NR(AMDKFD_IOC_AVAILABLE_MEMORY): return available_memory(arguments);
    case _IOC_NR(AMDKFD_IOC_CREATE_EVENT): return create_event(arguments);
    case _IOC_NR(AMDKFD_IOC_WAIT_EVENTS): return wait_events(arguments);
    case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE): return create_queue(arguments);
    case _IOC_NR(AMDKFD_IOC_DESTROY_QUEUE): return destroy_queue(arguments);
    case _IOC_NR(AMDKFD_IOC_GET_CLOCK_COUNTERS): return get_clocks(arguments);
    case _IOC_NR(AMDKFD_IOC_SET_XNACK_MODE): return xnack_mode(arguments);
    /* These set up hardware that is not there. */
    case _IOC_NR(AMDKFD_IOC_ACQUIRE_VM):
    case _IOC_NR(AMDKFD_IOC_DESTROY_EVENT):
    case _IOC_NR(AMDKFD_IOC_FREE_MEMORY_OF_GPU):
    case _IOC_NR(AMDKFD_IOC_RESET_EVENT):
    case _IOC_NR(AMDKFD_IOC_SET_CU_MASK):
    case _IOC_NR(AMDKFD_IOC_SET_EVENT):
    case _IOC_NR(AMDKFD_IOC_SET_MEMORY_POLICY):
    case _IOC_NR(AMDKFD_IOC_SET_SCRATCH_BACKING_VA):
    case _IOC_NR(AMDKFD_IOC_SET_TRAP_HANDLER):
    case _IOC_NR(AMDKFD_IOC_SVM):
    case _IOC_NR(AMDKFD_IOC_UPDATE_QUEUE): return 0;
    default: errno = EINVAL; return -1;
    }
}
