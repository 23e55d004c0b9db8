/* The GPU as core/ sees it. Bytes are copied into slots of device memory, and each slot is then
 * hashed on its own stream while the next is being filled.
 *
 * The slots belong to the device's one engine, which lends them to each TkGpu as its data needs
 * them. A TkGpu waits only for its own slots, so a slow or a failed one holds up no other.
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

#define TK_GPU_STAGING_SIZE ((gsize) 4 << 20)

typedef struct _TkGpu TkGpu;
typedef struct _TkGpuSlot TkGpuSlot;

/* @digests has 32 bytes for each piece, valid where it ends a message. NULL after a failure. */
typedef void (*TkGpuHashed) (gpointer data, const guint8 *digests);

/* One line for each device. Fails where there is none. */
GStrv tk_gpu_list (GError **error);

/* Starts the engine of @device on a thread of its own, unless that is done. It takes some tenths of
 * a second, and the process may exit meanwhile. */
void tk_gpu_start (int device);

/* Whether the start is over, for good or ill, so that tk_gpu_open() need not wait for it. */
gboolean tk_gpu_has_started (int device);

/* The primary CUcontext of @device, which all of its users share; or NULL. */
gpointer tk_gpu_context (int device);

/* Lets any device read these bytes by DMA. They stay usable where it fails. Any thread may call
 * these two, even as the process exits. */
gboolean tk_gpu_pin (int device, void *data, gsize size);
void tk_gpu_unpin (int device, void *data);

/* @empty_values holds the value of an empty subtree for each level, TK_GPU_VALUE_SIZE apart.
 * It holds one slot at a time if need be, and else up to @memory bytes of them. */
TkGpu *tk_gpu_open (
    int device, const TkGpuTree *tree, const guint8 *empty_values, guint64 memory, GError **error);

/* Makes the outstanding callbacks first. */
void tk_gpu_close (TkGpu *gpu);

const char *tk_gpu_name (TkGpu *gpu);

/* Any thread may call it. The text lives as long as @gpu. */
const char *tk_gpu_failure (TkGpu *gpu);

/* A slot for @wanted bytes, or the largest that there is. Sets @room to what it holds. The slot
 * before it must have been launched. */
TkGpuSlot *tk_gpu_acquire (TkGpu *gpu, guint64 wanted, gsize *room);

/* Makes later copies and launches wait for the work that is filling the device memory at @memory on
 * the default stream. Our own streams do not wait for that one by themselves. */
void tk_gpu_await_producer (TkGpuSlot *slot, const void *memory);

/* Starts to copy @rows rows of @width bytes, @stride apart in pinned or device memory, to @offset.
 */
void tk_gpu_copy (
    TkGpuSlot *slot, gsize offset, const void *from, gsize width, gsize stride, gsize rows);

/* Pinned memory for @size bytes, at most TK_GPU_STAGING_SIZE, that are due at @offset. Any thread
 * may fill it. NULL after a failure, and where there is no more until the slot's has been sent. */
guint8 *tk_gpu_stage (TkGpuSlot *slot, gsize offset, gsize size);

/* Starts to copy all that has been staged. */
void tk_gpu_send_staged (TkGpuSlot *slot);

/* Calls @copied when the copies of the slot's last message that were started so far have ended. */
void tk_gpu_after_copies (TkGpuSlot *slot, GDestroyNotify copied, gpointer data);

/* Hashes the slot once its copies have ended, and then gives it back. If it @is_awaited, no thread
 * watches it: the feeder makes the callback, in tk_gpu_wait() at the latest. */
void tk_gpu_launch (TkGpuSlot *slot, const TkGpuPiece *pieces, guint count, gboolean is_awaited,
    TkGpuHashed hashed, gpointer data);

void tk_gpu_wait (TkGpu *gpu);
