/* Waiting for whoever fills device memory. Private to cuda/. */
#pragma once

#include <cuda_runtime_api.h>

/* Makes @stream wait for what has been queued so far on the default stream of the context that owns
 * @memory, and so on all of that context's blocking streams. The host does not wait. */
cudaError_t tk_gpu_follow_producer (cudaStream_t stream, const void *memory);
