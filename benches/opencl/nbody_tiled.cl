#include "common.h"

kernel void nbody_tiled(global const float4 *bodies, global float4 *speeds, float dt, int n) {
    local float4 tile[64];
    int tid = local_id(x), i = position(x), size = enqueued_size(x);
    float4 own = bodies[i];
    float ax = 0, ay = 0, az = 0;
    for (int base = 0; base < n; base += size) {
        tile[tid] = bodies[base + tid];
        synchronize();
        for (int j = 0; j < size; j++) {
            float4 other = tile[j];
            float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
            float r = reciprocal_root(fused(dz, dz, fused(dy, dy, fused(dx, dx, 0.01f)))), s = r * r * r * other.w;
            ax = fused(dx, s, ax), ay = fused(dy, s, ay), az = fused(dz, s, az);
        }
        synchronize();
    }
    float4 v = speeds[i];
    speeds[i] = (float4)(fused(ax, dt, v.x), fused(ay, dt, v.y), fused(az, dt, v.z), v.w);
}
