#include "common.h"

void scan(const uint32_t *restrict in, uint32_t *restrict out, uint32_t n) {
    for (size_t start = 0; start < n; start += 256) {
        uint32_t sums[256], totals[8];
        for (size_t group = 0; group < 8; group++) {
            uint32_t *own = sums + 32 * group, earlier[32];
            size_t first = start + 32 * group;
            for (size_t lane = 0; lane < 32; lane++) own[lane] = first + lane < n ? in[first + lane] : 0;
            for (size_t distance = 1; distance < 32; distance *= 2) {
                for (size_t lane = 0; lane < 32; lane++) earlier[lane] = lane >= distance ? own[lane - distance] : 0;
                for (size_t lane = 0; lane < 32; lane++) own[lane] += earlier[lane];
            }
            totals[group] = own[31];
        }
        for (size_t group = 0; group < 8; group++) {
            uint32_t *own = sums + 32 * group;
            size_t first = start + 32 * group;
            for (size_t slot = 0; slot < group; slot++)
                for (size_t lane = 0; lane < 32; lane++) own[lane] += totals[slot];
            for (size_t lane = 0; lane < 32; lane++)
                if (first + lane < n) out[first + lane] = own[lane];
        }
    }
}
