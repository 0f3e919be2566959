#include "common.h"

kernel void dot4(global const int *matrix, constant int *vector, global int *out, uint height, uint words) {
    uint row = position(x);
    if (row >= height) return;
    int sum = 0;
    matrix += row;
    do {
        sum = signed_dot(*matrix, *vector++, sum);
        matrix += height;
    } while (--words != 0);
    out[row] = sum;
}
