#include <stdio.h>

#include "kernels.h"

enum { N = 1000 };

int main(void) {
    static float x[N], y[N];
    for (int i = 0; i < N; i++) {
        x[i] = (float)i;
        y[i] = 1.0f;
    }

    pisa_range range = {.work_dim = 1, .local_size = {256}, .global_size = {N}};
    int status = saxpy_run(&range, x, y, 2.5f, N);
    if (status != PISA_OK) {
        fprintf(stderr, "saxpy: %s\n", pisa_status_message(status));
        return 1;
    }
    printf("y[%d] = %g\n", N - 1, y[N - 1]);
    return 0;
}
