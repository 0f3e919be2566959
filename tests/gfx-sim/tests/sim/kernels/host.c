/* Runs kernels on the host, with a thread for each work-item: host INPUT OUTPUT KERNEL... */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "prelude.h"

/* The range of `opencl.rs`. */
static const uint GLOBAL[3] = {40, 6, 2}, LOCAL[3] = {16, 4, 2}, OFFSET[3] = {5, 6, 7};
enum { ITEMS = 40 * 6 * 2, GROUP_ITEMS = 128, WAVE = 32 };

static uint input[ITEMS * WORDS], output[ITEMS * WORDS], dynamic_shared[GROUP_ITEMS], exchanged[GROUP_ITEMS], group[3];
static void (*body)(uint *, const uint *, uint *, uint);
static pthread_barrier_t group_barrier, wave_barriers[GROUP_ITEMS / WAVE];
static _Thread_local uint self;

uint group_id(int axis) { return group[axis]; }
uint global_size(int axis) { return GLOBAL[axis]; }
uint full_size(int axis) { return LOCAL[axis]; }
ulong global_offset(int axis) { return OFFSET[axis]; }
uint lane(void) { return self % WAVE; }
void sync(void) { pthread_barrier_wait(&group_barrier); }

uint local_size(int axis) {
    uint left = GLOBAL[axis] - group[axis] * LOCAL[axis];
    return left < LOCAL[axis] ? left : LOCAL[axis];
}

uint local_id(int axis) {
    uint rest = self;
    for (int lower = 0; lower < axis; lower++) rest /= local_size(lower);
    return rest % local_size(axis);
}

static void gather(uint x, uint *all) {
    exchanged[self] = x;
    pthread_barrier_wait(&wave_barriers[self / WAVE]);
    memcpy(all, exchanged + self - lane(), WAVE * sizeof x);
    pthread_barrier_wait(&wave_barriers[self / WAVE]);
}

uint shuffle_lane(uint x, uint from) {
    uint all[WAVE];
    gather(x, all);
    return all[from % WAVE];
}

uint ballot(bool x) {
    uint all[WAVE], mask = 0;
    gather(x, all);
    for (int i = 0; i < WAVE; i++) mask |= all[i] << i;
    return mask;
}

static void *run_item(void *index) {
    self = (ulong)index;
    body(output, input, dynamic_shared, 13);
    return NULL;
}

static void run_group(void) {
    pthread_t threads[GROUP_ITEMS];
    pthread_barrier_init(&group_barrier, NULL, items());
    for (ulong i = 0; i < items(); i++) pthread_create(&threads[i], NULL, run_item, (void *)i);
    for (ulong i = 0; i < items(); i++) pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&group_barrier);
}

int main(int count, char **arguments) {
    FILE *in = fopen(arguments[1], "rb"), *out = fopen(arguments[2], "wb");
    if (!in || !out || fread(input, sizeof input, 1, in) != 1) return 1;
    for (int i = 0; i < GROUP_ITEMS / WAVE; i++) pthread_barrier_init(&wave_barriers[i], NULL, WAVE);
    for (int i = 3; i < count; i++) {
        body = dlsym(RTLD_DEFAULT, arguments[i]);
        memset(output, 0, sizeof output);
        for (group[1] = 0; group[1] * LOCAL[1] < GLOBAL[1]; group[1]++)
            for (group[0] = 0; group[0] * LOCAL[0] < GLOBAL[0]; group[0]++) run_group();
        fwrite(output, sizeof output, 1, out);
    }
    return fclose(out);
}
