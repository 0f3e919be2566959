// Launches saxpy through HIP. NOT RUN ON HARDWARE: the tests only compile it, against HIP's headers.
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
    hipFunction_t kernel;
    check(hipModuleLoadData(&module, saxpy_gfx1100.object));
    check(hipModuleGetFunction(&kernel, module, saxpy_gfx1100.name));

    void *device_x, *device_y;
    check(hipMalloc(&device_x, bytes));
    check(hipMalloc(&device_y, bytes));
    check(hipMemcpy(device_x, x.data(), bytes, hipMemcpyHostToDevice));
    check(hipMemcpy(device_y, y.data(), bytes, hipMemcpyHostToDevice));

    saxpy_amd_arguments arguments = {device_x, device_y, pisa_f32(2.5f), pisa_u32(n)};
    size_t size = saxpy_gfx1100.arguments_size;
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &arguments, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     HIP_LAUNCH_PARAM_END};
    check(hipModuleLaunchKernel(kernel, (n + group - 1) / group, 1, 1, group, 1, 1, 0, nullptr, nullptr, extra));

    check(hipMemcpy(y.data(), device_y, bytes, hipMemcpyDeviceToHost));
    std::printf("y[%u] = %g\n", n - 1, y[n - 1]);

    check(hipFree(device_x));
    check(hipFree(device_y));
    check(hipModuleUnload(module));
}
