/* usage: host LIBRARY REQUEST CPU
 *
 * Launches kernels from a shared library, in surroundings that punish mistakes: every buffer lies
 * against an unmapped page, and FPCR is as far from the default as it can be.
 *
 * The request is a list of launches, ended by a word of all ones. A word has 64 bits, and "bytes"
 * are a word with their number, then themselves. A launch is:
 *   words: vector length in bytes, dimensions, 3 local sizes, 3 global sizes, 3 offsets
 *   bytes: the launcher's name, the arguments
 *   a word with the number of buffers; for each, its offset among the arguments (all ones for the
 *   printf buffer), its alignment and its bytes
 * For each, the reply is a line that says what went wrong, or the line "ok" and then the buffers. */
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <ucontext.h>

#include "pisa.h"

#define NONE UINT64_MAX
#define GUARD_BYTES 0x10000
#define CANARY 0xa5
#define MAX_BUFFERS 64
#define CPU_SECONDS 10
#define SVE2P2_AND_SME2P2 (3ul << 41)
/* AHP, DN, FZ, round toward minus infinity, FZ16. */
#define HOSTILE_FPCR 0x7880000ul

bool carry_out_sve2p2(mcontext_t *machine);

typedef int launcher(const pisa_range *, const void *);

struct buffer {
    uint8_t *open, *data; /* The mapped pages, and the contents within them. */
    size_t open_size, size;
};

static FILE *request;
static bool has_sve2p2, is_streaming;
static sigjmp_buf recovery;

/* The library is linked to call this for getauxval, so that it sees what the signal handler supplies. */
unsigned long __wrap_getauxval(unsigned long type) {
    return getauxval(type) | (has_sve2p2 && type == AT_HWCAP ? SVE2P2_AND_SME2P2 : 0);
}

static void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "cannot %s\n", what);
        exit(1);
    }
}

static void read_into(void *place, size_t size) {
    require(fread(place, 1, size, request) == size, "read the request");
}

static uint64_t read_word(void) {
    uint64_t word;
    read_into(&word, sizeof word);
    return word;
}

static char *read_bytes(void) {
    size_t size = read_word();
    char *bytes = aligned_alloc(256, (size / 256 + 1) * 256);
    require(bytes, "allocate memory");
    read_into(bytes, size);
    bytes[size] = 0;
    return bytes;
}

static struct buffer read_buffer(bool at_end) {
    size_t align = read_word(), size = read_word();
    size_t open_size = (size / 4096 + 1) * 4096;
    uint8_t *area = mmap(0, open_size + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint8_t *open = area + GUARD_BYTES;
    require(area != MAP_FAILED && !mprotect(open, open_size, PROT_READ | PROT_WRITE), "map a buffer");
    memset(open, CANARY, open_size);
    uint8_t *data = at_end ? open + (open_size - size) / align * align : open;
    read_into(data, size);
    return (struct buffer){open, data, open_size, size};
}

static bool is_untouched(const uint8_t *start, const uint8_t *end) {
    return start == end || (*start == CANARY && !memcmp(start, start + 1, end - start - 1));
}

static void on_signal(int signal, siginfo_t *info, void *context) {
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    if (signal == SIGILL && has_sve2p2 && carry_out_sve2p2(machine)) return;
    printf("%s, with the address %p\n", signal == SIGPROF ? "out of time" : strsignal(signal), info->si_addr);
    siglongjmp(recovery, 1);
}

static uint64_t exchange_fpcr(uint64_t value) {
    uint64_t old;
    __asm__ volatile("mrs %0, fpcr\n msr fpcr, %1" : "=&r"(old) : "r"(value) : "memory");
    return old;
}

/* Says what went wrong, if anything did. */
static bool launch(launcher *kernel, const pisa_range *range, const void *arguments) {
    if (sigsetjmp(recovery, 1)) return false;
    exchange_fpcr(HOSTILE_FPCR);
    int status = kernel(range, arguments);
    uint64_t fpcr = exchange_fpcr(0);
    if (status == 0 && fpcr == HOSTILE_FPCR) return true;
    printf("the launcher returned %d, and left FPCR at %#lx\n", status, fpcr);
    return false;
}

static void limit_time(int seconds) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = seconds}, 0);
}

static void serve(void *library, int vector_bytes) {
    /* Streaming code that asks for the ordinary length gets a wrong one, unless the signal handler needs it. */
    int ordinary_bytes = is_streaming && !has_sve2p2 ? 48 : vector_bytes;
    require(prctl(PR_SVE_SET_VL, ordinary_bytes) == ordinary_bytes, "set the vector length");
    require(!is_streaming || prctl(PR_SME_SET_VL, vector_bytes) == vector_bytes, "set the streaming length");
    pisa_range range = {.work_dim = read_word()};
    for (int axis = 0; axis < 3; axis++) range.local_size[axis] = read_word();
    for (int axis = 0; axis < 3; axis++) range.global_size[axis] = read_word();
    for (int axis = 0; axis < 3; axis++) range.global_offset[axis] = read_word();
    char *name = read_bytes(), *arguments = read_bytes();
    launcher *kernel = (launcher *)dlsym(library, name);
    require(kernel, "find a launcher");

    struct buffer buffers[MAX_BUFFERS];
    size_t count = read_word();
    require(count <= MAX_BUFFERS, "hold so many buffers");
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = read_word();
        /* Overruns are the likelier fault, so only one vector length looks for underruns. */
        buffers[i] = read_buffer(vector_bytes != 64);
        memcpy(offset == NONE ? (void *)&range.printf_buffer : arguments + offset, &buffers[i].data, 8);
    }

    limit_time(CPU_SECONDS);
    bool ok = launch(kernel, &range, arguments);
    limit_time(0);
    for (struct buffer *b = buffers; ok && b < buffers + count; b++) {
        ok = is_untouched(b->open, b->data) && is_untouched(b->data + b->size, b->open + b->open_size);
        if (!ok) printf("a store beside buffer %td\n", b - buffers);
    }
    if (ok) puts("ok");
    for (struct buffer *b = buffers; b < buffers + count; b++) {
        if (ok) fwrite(b->data, 1, b->size, stdout);
        munmap(b->open - GUARD_BYTES, b->open_size + 2 * GUARD_BYTES);
    }
    free(name);
    free(arguments);
}

int main(int argc, char **argv) {
    require(argc == 4, "run without a library, a request and a processor");
    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library) fprintf(stderr, "%s\n", dlerror());
    request = fopen(argv[2], "rb");
    require(library && request, "open the library and the request");
    has_sve2p2 = strstr(argv[3], "2p2");
    is_streaming = strstr(argv[3], "sme");

    static char signal_stack[1 << 18];
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, 0);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    int signals[] = {SIGILL, SIGSEGV, SIGBUS, SIGTRAP, SIGPROF};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) sigaction(signals[i], &action, 0);

    for (uint64_t vector_bytes; (vector_bytes = read_word()) != NONE;) serve(library, vector_bytes);
    return 0;
}
