/* The packet processor: a thread for each queue, which completes its AQL packets in order. */
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa_ext_amd.h>
#include <pthread.h>
#include <unistd.h>

#include "driver.h"

#define MAX_QUEUES 1024
#define LOAD(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)

/* Every kind has its header first and its completion signal last. */
typedef union {
    uint16_t header;
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_barrier_and_packet_t barrier;
    hsa_amd_barrier_value_packet_t vendor;
} Packet;

typedef struct {
    Packet *ring;
    size_t capacity;
    uint64_t *read_index;
    const uint64_t *write_index;
    _Atomic bool closing;
    pthread_t thread;
} Queue;

static Queue queues[MAX_QUEUES];

static volatile int64_t *value_of(hsa_signal_t signal) {
    return &((amd_signal_t *)signal.handle)->value;
}

static bool dependencies_done(const hsa_barrier_and_packet_t *barrier) {
    for (size_t i = 0; i < sizeof barrier->dep_signal / sizeof *barrier->dep_signal; i++) {
        if (barrier->dep_signal[i].handle && LOAD(value_of(barrier->dep_signal[i]))) return false;
    }
    return true;
}

static bool condition_holds(const hsa_amd_barrier_value_packet_t *barrier) {
    if (!barrier->signal.handle) return true;
    int64_t value = LOAD(value_of(barrier->signal)) & barrier->mask;
    switch (barrier->cond) {
    case HSA_SIGNAL_CONDITION_EQ: return value == barrier->value;
    case HSA_SIGNAL_CONDITION_NE: return value != barrier->value;
    case HSA_SIGNAL_CONDITION_LT: return value < barrier->value;
    default: return value >= barrier->value;
    }
}

static void dispatch(const hsa_kernel_dispatch_packet_t *packet) {
    const Kernel *kernel = find_kernel((const Descriptor *)packet->kernel_object);
    if (!run_runtime_kernel(kernel ? kernel->symbol : NULL, packet)) simulate(kernel, packet);
}

/* Returns false if the packet has to wait. */
static bool process(const Packet *packet) {
    uint8_t type = LOAD(&packet->header);
    switch (type) {
    case HSA_PACKET_TYPE_INVALID: return false; /* It is still being written. */
    case HSA_PACKET_TYPE_KERNEL_DISPATCH: dispatch(&packet->dispatch); return true;
    case HSA_PACKET_TYPE_BARRIER_AND: return dependencies_done(&packet->barrier);
    case HSA_PACKET_TYPE_VENDOR_SPECIFIC:
        /* The runtime's other vendor packets only flush caches. */
        return packet->vendor.header.AmdFormat != HSA_AMD_PACKET_TYPE_BARRIER_VALUE || condition_holds(&packet->vendor);
    default: FATAL("packets of type %d are not modelled", type);
    }
}

static void *serve(void *argument) {
    Queue *queue = argument;
    while (!queue->closing) {
        uint64_t index = LOAD(queue->read_index);
        Packet *packet = &queue->ring[index % queue->capacity];
        if (index >= LOAD(queue->write_index) || !process(packet)) {
            usleep(200);
            continue;
        }
        hsa_signal_t completion = packet->dispatch.completion_signal;
        STORE(&packet->header, HSA_PACKET_TYPE_INVALID);
        STORE(queue->read_index, index + 1);
        if (completion.handle) __atomic_fetch_sub(value_of(completion), 1, __ATOMIC_RELEASE);
    }
    return NULL;
}

uint32_t queue_create(void *ring, size_t ring_bytes, uint64_t *read_index, const uint64_t *write_index) {
    static _Atomic uint32_t created;
    uint32_t id = created++;
    if (id >= MAX_QUEUES) FATAL("more than %d queues", MAX_QUEUES);
    Queue *queue = &queues[id];
    *queue = (Queue){
        .ring = ring, .capacity = ring_bytes / sizeof(Packet), .read_index = read_index, .write_index = write_index};
    if (pthread_create(&queue->thread, NULL, serve, queue)) FATAL("cannot start the thread of a queue");
    return id;
}

void queue_destroy(uint32_t id) {
    queues[id].closing = true;
    pthread_join(queues[id].thread, NULL); /* The ring is freed next. */
}
