#include <assert.h>
#include <stdio.h>

#include "gfx1100.h"
#include "gfx1201.h"

int main(void) {
    mix_amd_arguments arguments;
    pisa_amd_range range = {2, {8, 3, 99}, {100, 7, 99}, {1ull << 40, 5, 99}, 0};
    unsigned char kernarg[32 + 256];
    FILE *embedded = fopen("embedded", "wb");

    __builtin_memset(&arguments, 0, sizeof arguments);
    arguments.arg_out = (void *)0x112233445566;
    arguments.arg_index = pisa_u32(7);
    arguments.arg_first = pisa_shared(100);
    arguments.arg_second = pisa_shared(10);
    assert(mix_gfx1201.kernarg_size == sizeof kernarg);
    printf("%d ", pisa_amd_fill_kernarg(kernarg, &mix_gfx1100, &range, &arguments));
    for (size_t i = 0; i < sizeof kernarg; i++) printf("%02x", kernarg[i]);

    arguments.arg_second = pisa_shared(0xffffffff);
    assert(pisa_amd_fill_kernarg(kernarg, &mix_gfx1100, &range, &arguments) == -1);
    assert(pisa_amd_fill_kernarg(kernarg, &idle_gfx1100, &range, NULL) == 0);
    range.local_size[0] = 0;
    assert(pisa_amd_fill_kernarg(kernarg, &idle_gfx1100, &range, NULL) == -1);

    fwrite(mix_gfx1100.object, 1, mix_gfx1100.object_size, embedded);
    return fclose(embedded);
}
