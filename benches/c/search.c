#include "common.h"

void search(const uint32_t *restrict table, const uint32_t *restrict keys, uint32_t *restrict out, uint32_t entries, uint32_t n) {
    for (size_t i = 0; i < n; i++) {
        size_t low = 0, high = entries;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (table[middle] < keys[i]) low = middle + 1;
            else high = middle;
        }
        out[i] = low;
    }
}
