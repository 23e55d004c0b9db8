/* The ceilings of a GPU, for benchmarks to stand beside, and device memory for them and for tests.
 * A probe returns bytes a second, or 0 with an error. */
#pragma once

#include <glib.h>

/* Copies pinned memory to the device, @chunk bytes at a time, and does nothing else. */
double tk_gpu_probe_link (int device, const void *pinned, gsize size, gsize chunk, GError **error);

/* Permutes states that never leave the registers, counted at the rate of SHAKE256. */
double tk_gpu_probe_permutations (int device, GError **error);

void *tk_gpu_probe_upload (int device, const void *data, gsize size, GError **error);
void tk_gpu_probe_free (void *device_memory);
