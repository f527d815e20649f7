// Turns an image on its side. A warp reads along a row, and so writes down a column.
__global__ void transpose(const float* image, float* turned, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) {
    turned[x * height + y] = image[y * width + x];
  }
}
