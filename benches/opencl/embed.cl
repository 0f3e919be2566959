#include "common.h"

kernel void embed(global const float *table, global const int *tokens, global float *out, int width, uint n) {
    int token = tokens[group_id(x)], row = group_id(x);
    for (int column = local_id(x); column < width; column += enqueued_size(x)) out[row * width + column] = table[token * width + column];
}
