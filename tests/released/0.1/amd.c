/* Uses all that a header for AMD declares, short of giving it to a runtime. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "gfx1100.h"
#include "gfx1201.h"

int main(void) {
    const pisa_amd_kernel *kernel = &mirror_gfx1100;
    assert(!strcmp(kernel->processor, "gfx1100") && !strcmp(mirror_gfx1201.processor, "gfx1201"));
    assert(!strcmp(kernel->name, "mirror") && !strcmp(kernel->symbol, "mirror.kd"));
    assert(kernel->object_size > 64 && !memcmp(kernel->object, "\177ELF", 4));
    assert(kernel->arguments_size == 12 && kernel->hidden_offset == 16 && kernel->kernarg_size == 272);
    assert(kernel->shared_size == 0 && kernel->private_size > 0 && kernel->max_work_group_size == 1024);
    assert(kernel->shared_parameters[0].offset == 8 && kernel->shared_parameters[0].alignment == 16);

    unsigned char kernarg[272];
    mirror_amd_arguments arguments = {.arg_out = kernarg, .arg_room = pisa_shared(160)};
    pisa_amd_range range = {.work_dim = 1, .local_size = {40}, .global_size = {90}, .global_offset = {5}, .printf_buffer = 6};
    pisa_amd_hidden_arguments hidden;
    assert(pisa_amd_fill_kernarg(kernarg, kernel, &range, &arguments) == 160);
    memcpy(&hidden, kernarg + kernel->hidden_offset, sizeof hidden);
    assert(hidden.block_count[0] == 2 && hidden.group_size[0] == 40 && hidden.remainder[0] == 10);
    assert(hidden.global_offset[0] == 5 && hidden.grid_dims == 1 && hidden.printf_buffer == 6);
    puts("ok");
}
