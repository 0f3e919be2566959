#include "common.h"

kernel void kmeans(global const float *points, global const float *centres, global uint *out, uint dimensions, uint k, uint n) {
    uint i = position(x), nearest = 0, cluster = 0;
    if (i >= n) return;
    float least = __builtin_inff();
    do {
        float distance = 0;
        uint axis = 0;
        do {
            float difference = points[axis * n + i] - centres[cluster * dimensions + axis];
            distance = fused(difference, difference, distance);
        } while (++axis < dimensions);
        if (distance < least) least = distance, nearest = cluster;
    } while (++cluster < k);
    out[i] = nearest;
}
