#include "common.h"

void nbody_tiled(const float *restrict bodies, float *restrict speeds, float dt, uint32_t n) {
    for (size_t first = 0; first < n; first += 64) {
        float tile[256], ax[64] = {0}, ay[64] = {0}, az[64] = {0};
        for (size_t base = 0; base < n; base += 64) {
            for (size_t t = 0; t < 256; t++) tile[t] = bodies[4 * base + t];
            for (size_t t = 0; t < 64; t++) {
                const float *own = bodies + 4 * (first + t);
                for (size_t j = 0; j < 64; j++) {
                    float dx = tile[4 * j] - own[0], dy = tile[4 * j + 1] - own[1], dz = tile[4 * j + 2] - own[2];
                    float r = 1 / sqrtf(fmaf(dz, dz, fmaf(dy, dy, fmaf(dx, dx, 0.01f)))), s = r * r * r * tile[4 * j + 3];
                    ax[t] = fmaf(dx, s, ax[t]), ay[t] = fmaf(dy, s, ay[t]), az[t] = fmaf(dz, s, az[t]);
                }
            }
        }
        for (size_t t = 0; t < 64; t++) {
            float *v = speeds + 4 * (first + t);
            v[0] = fmaf(ax[t], dt, v[0]), v[1] = fmaf(ay[t], dt, v[1]), v[2] = fmaf(az[t], dt, v[2]);
        }
    }
}
