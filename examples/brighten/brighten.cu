// Scales 8-bit pixels. A block has so little to do that starting it takes longer than running it.
__global__ void brighten(const unsigned char* pixels, unsigned char* result, int count, float gain) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) result[i] = (unsigned char)fminf(pixels[i] * gain, 255.0f);
}
