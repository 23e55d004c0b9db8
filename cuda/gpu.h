/* The GPU as core/ sees it. Bytes are copied into slots of device memory on one stream, and each
 * slot is then hashed on a stream of its own while the next is being filled.
 *
 * One thread at a time feeds a TkGpu, and doing so makes its device that thread's current one.
 * Callbacks come from other threads, each kind in order. No wait spins.
 *
 * The first failure is kept. From then on nothing reaches the device, but every callback is still
 * made, so that no caller needs a second path for cleaning up.
 */
#pragma once

#include "layout.h"

#include <glib.h>

typedef struct _TkGpu TkGpu;
typedef struct _TkGpuSlot TkGpuSlot;

/* @digests has 32 bytes for each piece, valid where it ends a message. NULL after a failure. */
typedef void (*TkGpuHashed) (gpointer data, const guint8 *digests);

/* One line for each device. Fails where there is none. */
GStrv tk_gpu_list (GError **error);

/* The primary CUcontext of @device, or NULL. */
gpointer tk_gpu_context (int device);

/* Lets any device read these pages by DMA. They stay usable where it fails. */
gboolean tk_gpu_pin (int device, void *data, gsize size);
void tk_gpu_unpin (int device, void *data);

/* @empty_values holds the value of an empty subtree for each level, TK_GPU_VALUE_SIZE apart.
 * Slots are allocated as they are needed: one at least, and then up to @memory bytes in all.
 * Everything on one device shares its primary context. */
TkGpu *tk_gpu_open (
    int device, const TkGpuTree *tree, const guint8 *empty_values, guint64 memory, GError **error);

/* Makes the outstanding callbacks first. */
void tk_gpu_close (TkGpu *gpu);

const char *tk_gpu_name (TkGpu *gpu);

/* Any thread may call these two. The text lives as long as @gpu. */
const char *tk_gpu_failure (TkGpu *gpu);
void tk_gpu_fail (TkGpu *gpu, const char *reason);

/* Waits if every slot is busy. */
TkGpuSlot *tk_gpu_acquire (TkGpu *gpu);

/* Makes later copies and launches wait for the work that is filling the device memory at @memory on
 * the default stream. Our own streams do not wait for that one by themselves. */
void tk_gpu_await_producer (TkGpu *gpu, const void *memory);

/* Starts to copy @rows rows of @width bytes, @stride apart in host or device memory, to @offset.
 * Host memory that is not pinned has been read on return. */
void tk_gpu_copy (
    TkGpuSlot *slot, gsize offset, const void *from, gsize width, gsize stride, gsize rows);

/* Calls @copied when the copies started so far have ended. */
void tk_gpu_after_copies (TkGpu *gpu, GDestroyNotify copied, gpointer data);

/* Hashes the slot once its copies have ended, and then gives it back. */
void tk_gpu_launch (
    TkGpuSlot *slot, const TkGpuPiece *pieces, guint count, TkGpuHashed hashed, gpointer data);

/* Waits until every launch has called back. */
void tk_gpu_wait (TkGpu *gpu);
