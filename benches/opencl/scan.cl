#include "common.h"

kernel GROUP_SIZE(256, 1) void scan(global const uint *in, global uint *out, uint n) {
    ALIGNED local uint totals[8];
    uint x = local_id(x), i = group_id(x) * 256 + x;
    uint sum = i < n ? in[i] : 0;
    for (uint distance = 1; distance < 32; distance *= 2) {
        uint earlier = __builtin_amdgcn_ds_bpermute(4 * (lane_in_wave() - distance), sum);
        sum += lane() >= distance ? earlier : 0;
    }
    if (lane() == 31) totals[x / 32] = sum;
    synchronize();
    for (uint slot = 0; slot < x / 32; slot++) sum += totals[slot];
    if (i < n) out[i] = sum;
}
