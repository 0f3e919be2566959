#include "common.h"

kernel void nbody(global const float4 *bodies, global float4 *out, uint n) {
    uint i = position(x);
    if (i >= n) return;
    float4 own = bodies[i], pull = 0;
    for (uint j = 0; j < n; j++) {
        float4 other = bodies[j];
        float3 d = other.xyz - own.xyz;
        float inverse = reciprocal_root(fused(d.z, d.z, fused(d.y, d.y, fused(d.x, d.x, 0.01f))));
        pull.xyz = fused(d, (float3)(other.w * inverse * (inverse * inverse)), pull.xyz);
    }
    out[i] = pull;
}
