/* The GPU and the memory that the constructions of both papers work with. */
#pragma once

#include "base/pages.h"

#include <cuda_runtime_api.h>

/* Makes the first GPU current, and returns its name. */
char *tk_host_open_gpu (GError **error);

/* Tells whether @status is success, and sets the error if not. */
gboolean tk_host_check (cudaError_t status, GError **error);
#define TK_CUDA(call) tk_host_check (call, error)

/* Has a byte at least, and is pinned if it is @for_gpu. */
TkPages *tk_host_new_pages (gsize size, gboolean for_gpu, GError **error);

/* Waiting for one of these leaves the CPU free. */
gboolean tk_host_new_event (cudaEvent_t *event, GError **error);
gboolean tk_host_new_stream (cudaStream_t *stream, GError **error);

/* Both take NULL. A stream is waited for. */
void tk_host_free_event (cudaEvent_t event);
void tk_host_free_stream (cudaStream_t stream);
