#include "common.h"

void median(const uint32_t *restrict in, uint32_t *restrict out, uint32_t n) {
    for (size_t i = 0; i < n; i++) {
        uint32_t sorted[9];
        for (size_t taken = 0; taken < 9; taken++) {
            uint32_t value = in[i + taken];
            size_t place = taken;
            for (; place != 0 && sorted[place - 1] > value; place--) sorted[place] = sorted[place - 1];
            sorted[place] = value;
        }
        out[i] = sorted[4];
    }
}
