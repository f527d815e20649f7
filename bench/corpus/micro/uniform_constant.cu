// Constant memory read at a warp-uniform, run-time index, which the compiler turns into ULDC.
// A round is 16 reads, each feeding an FFMA. `words` is a multiple of 16.
__constant__ float table[16384];

extern "C" __global__ void scan(int passes, int words, float* out) {
    float x[4] = {1.0f + threadIdx.x, 2.0f, 3.0f, 4.0f};
#pragma unroll 1
    for (int p = 0; p < passes; p++)
#pragma unroll 1
        for (int i = 0; i < words; i += 16)
#pragma unroll
            for (int k = 0; k < 16; k++) x[k % 4] = fmaf(x[(k + 1) % 4], table[i + (k * 7) % 16], x[k % 4]);
    out[blockIdx.x * blockDim.x + threadIdx.x] = x[0] + x[1] + x[2] + x[3];
}
