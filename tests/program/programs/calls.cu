// Uses each part of the runtime, and checks the results against the host's own. The argument picks a part.

#include <cooperative_groups.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == cudaSuccess)

void expect(bool holds, const char* text, int line) {
  if (holds) return;
  printf("line %d: %s\n", line, text);
  exit(1);
}

struct Step {
  char unused;
  double scale;
  int add;
};

__constant__ int table[4] = {1, 2, 3, 4};
__device__ int counter = 10;
__managed__ int managed[2] = {5, 6};

__global__ void update(int* values, int count, Step step) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] = static_cast<int>(values[i] * step.scale) + step.add;
}

__global__ void use_symbols() {
  atomicAdd(&counter, table[threadIdx.x]);
  if (threadIdx.x == 0) managed[1] += managed[0];
}

__global__ void reverse(int* values) {
  extern __shared__ int staged[];
  staged[threadIdx.x * 512] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[(31 - threadIdx.x) * 512];
}

__global__ void rotate(int* values) {
  const int next = values[(blockIdx.x + 1) % gridDim.x];
  cooperative_groups::this_grid().sync();
  values[blockIdx.x] = next;
}

__global__ void sample(cudaTextureObject_t texture, int* values) {
  values[threadIdx.x] = tex2D<int>(texture, threadIdx.x % 4, threadIdx.x / 4);
}

std::vector<int> counting(int count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

int* upload(const std::vector<int>& values) {
  int* copy = nullptr;
  OK(cudaMalloc(&copy, values.size() * sizeof(int)));
  OK(cudaMemcpy(copy, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice));
  return copy;
}

std::vector<int> download(const int* values, int count) {
  std::vector<int> copy(count);
  OK(cudaMemcpy(copy.data(), values, count * sizeof(int), cudaMemcpyDeviceToHost));
  return copy;
}

void launch(int* values, int count, double scale, int add, cudaStream_t stream = nullptr) {
  update<<<(count + 127) / 128, 128, 0, stream>>>(values, count, {0, scale, add});
}

void copies() {
  constexpr int kCount = 100000;
  int* first = upload(counting(kCount));
  int* second = upload(std::vector<int>(kCount));
  launch(first, kCount, 2, 1);
  OK(cudaMemcpy(second, first, kCount * sizeof(int), cudaMemcpyDefault));
  OK(cudaMemset(second + 1, 0xff, 2 * sizeof(int)));
  const std::vector<int> result = download(second, kCount);
  for (int i = 0; i < kCount; ++i) EXPECT(result[i] == (i == 1 || i == 2 ? -1 : 2 * i + 1));

  char* huge = nullptr;
  constexpr size_t kHuge = 100 << 20;
  OK(cudaMallocAsync(&huge, kHuge + 2, nullptr));
  for (size_t at : {size_t{0}, kHuge / 2, kHuge}) OK(cudaMemset(huge + at, 1, 2));
  OK(cudaMemset(huge + 1, 0, kHuge));
  for (size_t at : {size_t{0}, size_t{1}, kHuge / 2, kHuge, kHuge + 1}) {
    char byte = 9;
    OK(cudaMemcpy(&byte, huge + at, 1, cudaMemcpyDeviceToHost));
    EXPECT(byte == (at == 0 || at == kHuge + 1));
  }
  OK(cudaFreeAsync(huge, nullptr));
}

void boxes() {
  std::vector<int> host = counting(5 * 4 * 3);
  cudaPitchedPtr box;
  const cudaExtent extent = make_cudaExtent(5 * sizeof(int), 4, 3);
  OK(cudaMalloc3D(&box, extent));
  cudaMemcpy3DParms in = {};
  in.srcPtr = make_cudaPitchedPtr(host.data(), extent.width, 5, 4);
  in.dstPtr = box;
  in.extent = extent;
  in.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&in));
  OK(cudaMemset3D(box, 0, make_cudaExtent(sizeof(int), 2, 2)));
  std::vector<int> rows(host.size());
  OK(cudaMemcpy2D(rows.data(), extent.width, box.ptr, box.pitch, extent.width, 12, cudaMemcpyDeviceToHost));
  for (int i = 0; i < 60; ++i) EXPECT(rows[i] == (i % 5 == 0 && i / 5 % 4 < 2 && i / 20 < 2 ? 0 : i));
  EXPECT(cudaMemcpy2D(rows.data(), 4, box.ptr, box.pitch, 8, 2, cudaMemcpyDeviceToHost) == cudaErrorInvalidPitchValue);
}

void textures() {
  const std::vector<int> host = counting(24);
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  OK(cudaMallocArray(&resource.res.array.array, &format, 3, 2));
  OK(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, host.data(), 40, 12, 2, cudaMemcpyHostToDevice));
  const cudaTextureDesc sampling = {};
  cudaTextureObject_t texture = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  int* values = upload(host);
  sample<<<1, 8>>>(texture, values);
  EXPECT(download(values, 8) == std::vector<int>({0, 1, 2, 2, 10, 11, 12, 12}));
  OK(cudaDestroyTextureObject(texture));
  OK(cudaFreeArray(resource.res.array.array));
}

void symbols() {
  for (int life = 0; life < 2; ++life) {
    const int hundred = 100;
    EXPECT(managed[1] == 6);
    managed[0] += 1;
    OK(cudaMemcpyToSymbol(table, &hundred, sizeof hundred, sizeof(int)));
    use_symbols<<<1, 4>>>();
    OK(cudaDeviceSynchronize());
    int* address = nullptr;
    OK(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), counter));
    EXPECT(download(address, 1)[0] == 10 + 1 + 100 + 3 + 4);
    EXPECT(managed[1] == 12);
    int pair[2] = {};
    OK(cudaMemcpyFromSymbol(pair, managed, sizeof pair));
    EXPECT(pair[0] == 6);
    OK(cudaDeviceReset());
  }
}

void host_memory() {
  int* pinned = nullptr;
  int* unified = nullptr;
  std::vector<int> own(3);
  OK(cudaMallocHost(&pinned, 3 * sizeof(int)));
  OK(cudaMallocManaged(&unified, 3 * sizeof(int)));
  OK(cudaHostRegister(own.data(), 3 * sizeof(int), cudaHostRegisterMapped));
  for (int* values : {pinned, unified, own.data()}) {
    for (int round = 0; round < 2; ++round) {
      std::iota(values, values + 3, round);
      launch(values, 3, 10, 0);
      OK(cudaDeviceSynchronize());
      EXPECT(values[2] == 20 + 10 * round);
    }
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, values + 1));
    EXPECT(attributes.type == (values == unified ? cudaMemoryTypeManaged : cudaMemoryTypeHost));
  }
  OK(cudaHostUnregister(own.data()));
  OK(cudaFreeHost(pinned));
  OK(cudaFree(unified));
}

void launches() {
  int* values = upload(counting(32));
  OK(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536));
  reverse<<<1, 32, 65536>>>(values);
  void* arguments[] = {&values};
  OK(cudaLaunchCooperativeKernel(rotate, 4, 1, arguments));
  EXPECT(download(values, 5) == std::vector<int>({30, 29, 28, 31, 27}));

  cudaDeviceProp device;
  OK(cudaGetDeviceProperties(&device, 0));
  int blocks = 0;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reverse, 32, 65536));
  EXPECT(blocks == device.sharedMemPerMultiprocessor / (65536 + device.reservedSharedMemPerBlock));
  cudaFuncAttributes attributes;
  OK(cudaFuncGetAttributes(&attributes, reverse));
  printf("%s: sm_%d%d, %d SMs, code %d from %d\n", device.name, device.major, device.minor, device.multiProcessorCount,
         attributes.binaryVersion, attributes.ptxVersion);
}

void graphs() {
  int* values = upload({1});
  cudaStream_t main, side;
  cudaEvent_t fork, join;
  for (cudaStream_t* stream : {&main, &side}) OK(cudaStreamCreate(stream));
  for (cudaEvent_t* event : {&fork, &join}) OK(cudaEventCreateWithFlags(event, cudaEventDisableTiming));
  int calls = 0;
  OK(cudaStreamBeginCapture(main, cudaStreamCaptureModeGlobal));
  launch(values, 1, 2, 0, main);
  OK(cudaEventRecord(fork, main));
  OK(cudaStreamWaitEvent(side, fork));
  launch(values, 1, 1, 3, side);
  OK(cudaLaunchHostFunc(side, [](void* count) { ++*static_cast<int*>(count); }, &calls));
  OK(cudaEventRecord(join, side));
  OK(cudaStreamWaitEvent(main, join));
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  OK(cudaStreamEndCapture(main, &graph));
  EXPECT(download(values, 1)[0] == 1 && calls == 0);
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphDestroy(graph));
  for (int i = 0; i < 2; ++i) OK(cudaGraphLaunch(executable, main));
  OK(cudaStreamSynchronize(main));
  EXPECT(download(values, 1)[0] == 13 && calls == 2);

  // The node that is added first runs last.
  cudaGraphNode_t nodes[2];
  OK(cudaGraphCreate(&graph, 0));
  for (unsigned i = 0; i < 2; ++i) {
    const cudaMemsetParams fill = {values, 0, 1000 + i, sizeof(int), 1, 1};
    OK(cudaGraphAddMemsetNode(&nodes[i], graph, nullptr, 0, &fill));
  }
  OK(cudaGraphAddDependencies(graph, &nodes[1], &nodes[0], nullptr, 1));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, nullptr));
  EXPECT(download(values, 1)[0] == 1000);
}

void threads() {
  std::vector<std::thread> workers;
  for (int worker = 0; worker < 4; ++worker) {
    workers.emplace_back([worker] {
      int* values = upload({0});
      for (int i = 0; i < 50; ++i) launch(values, 1, 1, worker, cudaStreamPerThread);
      EXPECT(download(values, 1)[0] == 50 * worker);
    });
  }
  for (std::thread& worker : workers) worker.join();
}

void errors() {
  int* values = upload(counting(32));
  int host[64];
  void* arguments[] = {&values};
  update<<<1, 2000>>>(values, 1, {});
  EXPECT(cudaPeekAtLastError() == cudaErrorInvalidConfiguration);
  EXPECT(std::string(cudaGetErrorName(cudaGetLastError())) == "cudaErrorInvalidConfiguration");
  OK(cudaGetLastError());
  reverse<<<1, 32, 65536>>>(values);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
  EXPECT(cudaLaunchCooperativeKernel(rotate, 100000, 1, arguments) == cudaErrorCooperativeLaunchTooLarge);
  EXPECT(cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpy(host, values, 4, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpyToSymbol(table, host, 20) == cudaErrorInvalidValue);
  const size_t negative = -4;  // Its square wraps round to 16.
  EXPECT(cudaMemset2D(values, negative, 0, negative, negative) == cudaErrorInvalidValue);
  EXPECT(cudaSetDevice(1) == cudaErrorInvalidDevice);
  EXPECT(download(values, 32) == counting(32));
  OK(cudaFree(values));
  EXPECT(cudaFree(values) == cudaErrorInvalidValue);
  EXPECT(cudaMalloc(&values, size_t{1} << 38) == cudaErrorMemoryAllocation);
}

/// Prints the microseconds of one launch, of ten, and of a copy.
void events() {
  constexpr int kCount = 1 << 16;
  int* values = upload(counting(kCount));
  int* pinned = nullptr;
  OK(cudaMallocHost(&pinned, kCount * sizeof(int)));
  cudaEvent_t marks[4];
  for (cudaEvent_t& mark : marks) OK(cudaEventCreate(&mark));
  OK(cudaEventRecord(marks[0]));
  launch(values, kCount, 1, 1);
  OK(cudaEventRecord(marks[1]));
  for (int i = 0; i < 10; ++i) launch(values, kCount, 1, 1);
  OK(cudaEventRecord(marks[2]));
  OK(cudaMemcpy(pinned, values, kCount * sizeof(int), cudaMemcpyDeviceToHost));
  OK(cudaEventRecord(marks[3]));
  EXPECT(pinned[5] == 16);
  for (int i = 0; i < 3; ++i) {
    float milliseconds = 0;
    OK(cudaEventElapsedTime(&milliseconds, marks[i], marks[i + 1]));
    printf("%f\n", 1000 * milliseconds);
  }
}

int main(int, char** words) {
  const std::map<std::string, void (*)()> parts = {
      {"copies", copies},     {"boxes", boxes},   {"textures", textures}, {"symbols", symbols},
      {"launches", launches}, {"graphs", graphs}, {"threads", threads},   {"host_memory", host_memory},
      {"errors", errors},     {"events", events}};
  parts.at(words[1])();
  puts("passed");
}
