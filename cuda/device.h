/* Finding a device. Private to cuda/. */
#pragma once

#include <cuda_runtime_api.h>
#include <glib.h>

/* Makes @device current if it can run our kernels, and returns its name. */
char *tk_gpu_select (int device, GError **error);

/* A function of the driver as CUDA 12.0 has it, or NULL. It is looked up, since linking the driver
 * would keep the plugin from loading without one. */
void *tk_gpu_driver_function (const char *name);

/* Sets the error for a GPU that cannot be used at all. */
void tk_gpu_set_unusable (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Tells whether @status is success, and sets that error if not. */
gboolean tk_gpu_usable (cudaError_t status, GError **error);
