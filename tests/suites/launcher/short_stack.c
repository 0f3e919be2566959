/* Launches a kernel with a large frame on a stack that has a guard of one page, with other
 * memory just below. The argument is the size of that stack in KiB. Prints what happened. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "kernels.h"

enum { PAGE = 4096, BELOW = 16 * PAGE };
static unsigned char *below, *guard;
static uint32_t data[1 << 16];

static void on_fault(int signal, siginfo_t *info, void *context) {
    unsigned char *address = info->si_addr;
    int is_intact = below[0] == 0xa5 && !memcmp(below, below + 1, BELOW - 1);
    puts(address >= guard && address < guard + PAGE && is_intact ? "stopped by the guard" : "went past the guard");
    exit(0);
}

static void launch(void) {
    pisa_range range = {.work_dim = 1, .local_size = {64}, .global_size = {64}};
    size_t workspace = 1;
    wide_arguments arguments = {data, pisa_u32(0)};
    if (wide_workspace_size(&range, &arguments, &workspace) || workspace) exit(1);
    /* With no work the frame stays untouched, so only a probe can find the guard. */
    if (wide_run(&range, data, pisa_u32(0)) || wide_run(&range, data, pisa_u32(64))) exit(1);
    if (data[0] != 1) exit(1);
}

int main(int count, char **words) {
    size_t size = 1024 * atoi(words[1]);
    below = mmap(0, BELOW + PAGE + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    guard = below + BELOW;
    memset(below, 0xa5, BELOW);
    mprotect(guard, PAGE, PROT_NONE);
    data[64 * (VALUES - 1)] = 1;

    static char signal_stack[1 << 18];
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);

    static ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = guard + PAGE, .ss_size = size};
    callee.uc_link = &caller;
    makecontext(&callee, launch, 0);
    swapcontext(&caller, &callee);
    puts("finished");
}
