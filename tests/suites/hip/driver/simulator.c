/* Has the test run each dispatch on gfx-sim. Standard input is a socket to it, and gpu.rs is at the other end.
 *
 * A field is a 64-bit length and that many bytes. A request has the code object, the descriptor's symbol, the
 * packet, the arguments, the addresses of all device allocations, and then each allocation. The reply has each
 * allocation again. */
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "driver.h"

#define MAX_ALLOCATIONS 256

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *addresses[MAX_ALLOCATIONS];
static size_t sizes[MAX_ALLOCATIONS];
static size_t count;

/* The runtime allocates in large blocks. Here the size is exact, so that the simulator sees an overrun. */
REPLACES int hipMalloc(void **address, size_t size) {
    int status = NEXT(hipMalloc)(address, size);
    if (status || !*address) return status;
    pthread_mutex_lock(&lock);
    if (count == MAX_ALLOCATIONS) FATAL("more than %d allocations", MAX_ALLOCATIONS);
    addresses[count] = *address;
    sizes[count++] = size;
    pthread_mutex_unlock(&lock);
    return status;
}

REPLACES int hipFree(void *address) {
    int status = NEXT(hipFree)(address); /* This waits for the queues, which need the lock. */
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < count; i++) {
        if (addresses[i] != address) continue;
        addresses[i] = addresses[--count];
        sizes[i] = sizes[count];
    }
    pthread_mutex_unlock(&lock);
    return status;
}

static void send_all(const void *bytes, size_t size) {
    if (send(STDIN_FILENO, bytes, size, MSG_NOSIGNAL) != (ssize_t)size) FATAL("cannot reach the simulator");
}

static void send_field(const void *bytes, uint64_t size) {
    send_all(&size, sizeof size);
    if (size) send_all(bytes, size);
}

static void receive_all(void *bytes, size_t size) {
    if (recv(STDIN_FILENO, bytes, size, MSG_WAITALL) != (ssize_t)size) FATAL("the simulator has stopped");
}

void simulate(const Kernel *kernel, const hsa_kernel_dispatch_packet_t *packet) {
    pthread_mutex_lock(&lock);
    send_field(kernel->object->bytes, kernel->object->size);
    send_field(kernel->symbol, strlen(kernel->symbol));
    send_field(packet, sizeof *packet);
    send_field(packet->kernarg_address, kernel->contents.kernarg_size);
    send_field(addresses, count * sizeof *addresses);
    for (size_t i = 0; i < count; i++) send_field(addresses[i], sizes[i]);
    for (size_t i = 0; i < count; i++) {
        uint64_t size;
        receive_all(&size, sizeof size);
        if (size != sizes[i]) FATAL("an allocation came back with another size");
        receive_all(addresses[i], size);
    }
    pthread_mutex_unlock(&lock);
}
