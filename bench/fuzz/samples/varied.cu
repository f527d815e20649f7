// A kernel with instructions of many kinds, which damaged_code.py damages.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cstdio>

__constant__ float weights[4] = {1, 2, 3, 4};

__device__ __noinline__ int depth_of(int n) { return n < 2 ? n : depth_of(n / 2) * depth_of(n - 2) + 1; }
__device__ __noinline__ float halved(float x) { return x / 2; }
__device__ __noinline__ float squared(float x) { return x * x; }

__global__ void varied(const float4* in, float* out, int* counts, int n) {
  using namespace nvcuda::wmma;
  __shared__ float4 staged[64];
  __shared__ __align__(32) half tile[256];
  __shared__ __align__(32) float product[256];
  const int thread = threadIdx.x;
  __pipeline_memcpy_async(&staged[thread], &in[blockIdx.x * 64 + thread], sizeof(float4));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  for (int i = thread; i < 256; i += 64) tile[i] = __float2half(weights[i % 4]);
  const int raised = __syncthreads_count(staged[thread].x >= 0);

  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  fill_fragment(c, 0);
  load_matrix_sync(a, tile, 16);
  load_matrix_sync(b, tile, 16);
  mma_sync(c, a, b, c);
  if (thread < 32) store_matrix_sync(product, c, 16, mem_row_major);
  __syncthreads();

  float history[8] = {};
#pragma unroll 1
  for (int i = 0; i < n; ++i) history[(thread + i) % 8] += product[thread + i];
  float x = history[raised % 8] + staged[63 - thread].w;
  switch (thread % 7) {
    case 0: x = __sinf(x); break;
    case 1: x = fma(double(x), 1.1, 0.3); break;
    case 2: x += __popc(__activemask()); break;
    case 3: x += depth_of(n); break;
    case 4: x = (blockIdx.x ? halved : squared)(x); break;
    case 5: x += atomicCAS(&counts[1], 0, thread); break;
  }
  x += __shfl_xor_sync(~0u, x, 1) + __reduce_add_sync(~0u, thread) + __match_any_sync(~0u, thread / 4);
  atomicAdd(&counts[0], __ballot_sync(~0u, x > 1));
  if (thread == 0) printf("%d %f\n", n, x);
  out[blockIdx.x * 64 + thread] = x;
}
