// Launches saxpy through HIP. The tests run it with AMD's runtime on a simulated GPU; it has not run on hardware.
//
//   pisac compile ../saxpy.pisa --target gfx1100 --emit header -o saxpy_gfx1100.h
//   hipcc main.cpp

#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "saxpy_gfx1100.h"

static void check(hipError_t status) {
    if (status != hipSuccess) {
        std::fprintf(stderr, "HIP: %s\n", hipGetErrorString(status));
        std::exit(1);
    }
}

int main() {
    const unsigned n = 1000, group = 256;
    const size_t bytes = n * sizeof(float);
    std::vector<float> x(n), y(n, 1.0f);
    for (unsigned i = 0; i < n; i++) x[i] = static_cast<float>(i);

    hipModule_t module;
    check(hipModuleLoadData(&module, saxpy_gfx1100.object));

    void *device_x, *device_y;
    check(hipMalloc(&device_x, bytes));
    check(hipMalloc(&device_y, bytes));
    check(hipMemcpy(device_x, x.data(), bytes, hipMemcpyHostToDevice));
    check(hipMemcpy(device_y, y.data(), bytes, hipMemcpyHostToDevice));

    saxpy_amd_arguments arguments = {device_x, device_y, pisa_f32(2.5f), pisa_u32(n)};
    pisa_amd_range range = {1, {group}, {n}};
    int status = saxpy_gfx1100_launch(module, nullptr, &range, &arguments);
    if (status < 0) {
        std::fprintf(stderr, "saxpy: %s\n", pisa_amd_status_message(status));
        return 1;
    }
    check(static_cast<hipError_t>(status));

    check(hipMemcpy(y.data(), device_y, bytes, hipMemcpyDeviceToHost));
    std::printf("y[%u] = %g\n", n - 1, y[n - 1]);

    check(hipFree(device_x));
    check(hipFree(device_y));
    check(hipModuleUnload(module));
}
