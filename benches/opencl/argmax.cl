#include "common.h"

#define KEEP_LARGER(value, column) (place = value > largest ? column : place, largest = value > largest ? value : largest)
#define EXCHANGE(from) (value = as_uint(from(largest)), column = as_uint(from(place)), KEEP_LARGER(value, column))
#define XOR_8(x) XOR(x, 8)
#define XOR_4(x) XOR(x, 4)
#define XOR_2(x) XOR(x, 2)
#define XOR_1(x) XOR(x, 1)

kernel void argmax(global const uint *in, global uint *out, uint height, uint width) {
    uint row = position(x) / 32, largest = 0, place = 0, value, column;
    if (row >= height) return;
    for (column = lane(); column < width; column += 32) value = in[row * width + column], KEEP_LARGER(value, column);
    EXCHANGE(XOR_16), EXCHANGE(XOR_8), EXCHANGE(XOR_4), EXCHANGE(XOR_2), EXCHANGE(XOR_1);
    if (lane() == 0) out[row] = place;
}
