#include "common.h"

void kmeans(const float *restrict points, const float *restrict centres, uint32_t *restrict out, uint32_t dimensions,
            uint32_t k, uint32_t n) {
    for (size_t i = 0; i < n; i++) {
        float least = INFINITY;
        uint32_t nearest = 0;
        for (size_t cluster = 0; cluster < k; cluster++) {
            float distance = 0;
            for (size_t axis = 0; axis < dimensions; axis++) {
                float difference = points[axis * n + i] - centres[cluster * dimensions + axis];
                distance = fmaf(difference, difference, distance);
            }
            if (distance < least) least = distance, nearest = cluster;
        }
        out[i] = nearest;
    }
}
