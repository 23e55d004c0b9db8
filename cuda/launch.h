/* The way from C into the kernels. Private to cuda/. */
#pragma once

#include "layout.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a launch reads and writes. The device can reach all of it. */
typedef struct {
  void *data;
  void *values;  /* room for the value of each leaf that has data */
  void *digests; /* 32 bytes for each piece */
  void *states;  /* 25 words for each leaf of the tree */
  const void *empty_values;
} TkGpuMemory;

/* Fails where the current device cannot run the kernels. */
cudaError_t tk_gpu_load_kernels (void);

cudaError_t tk_gpu_launch_trees (const TkGpuTree *tree, const TkGpuMemory *memory,
    const TkGpuPiece *pieces, unsigned count, cudaStream_t stream);

/* For probe.c. @threads is a multiple of 128, and @word is a word of device memory. */
cudaError_t tk_gpu_launch_permutations (unsigned threads, unsigned count, void *word);

#ifdef __cplusplus
}
#endif
