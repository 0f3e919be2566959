#include "common.h"

struct body {
    float x, y, z, mass;
};

void nbody(const struct body *restrict bodies, struct body *restrict out, uint32_t n) {
    for (size_t i = 0; i < n; i++) {
        struct body pull = {0};
        for (size_t j = 0; j < n; j++) {
            float dx = bodies[j].x - bodies[i].x, dy = bodies[j].y - bodies[i].y, dz = bodies[j].z - bodies[i].z;
            float inverse = 1 / sqrtf(fmaf(dz, dz, fmaf(dy, dy, fmaf(dx, dx, 0.01f))));
            float strength = bodies[j].mass * inverse * (inverse * inverse);
            pull.x = fmaf(dx, strength, pull.x);
            pull.y = fmaf(dy, strength, pull.y);
            pull.z = fmaf(dz, strength, pull.z);
        }
        out[i] = pull;
    }
}
