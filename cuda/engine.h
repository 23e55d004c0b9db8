/* What all users of one device share. Private to cuda/. Any thread may call these, with that device
 * as its current one. */
#pragma once

#include "device.h"
#include "gpu.h"

/* A thread that waits for such an event sleeps. */
#define TK_EVENT_FLAGS (cudaEventBlockingSync | cudaEventDisableTiming)

#define TK_DIGESTS_SIZE ((gsize) TK_GPU_MAX_PIECES * 32)
#define TK_SCRATCH_SIZE 4096

typedef struct _TkEngine TkEngine;

/* The memory of a slot, with the stream that works on it. */
typedef struct {
  guint8 *data;
  gsize size;
  gboolean is_on_host;
  guint8 *digests; /* in host memory that the kernel writes to */
  guint8 *scratch; /* pinned, for the last few bytes of a message */
  cudaStream_t stream;
  cudaEvent_t hashed;
} TkBlock;

/* Pinned memory, for bytes that the device cannot read where they are. */
typedef struct {
  guint8 *data;
  cudaEvent_t copied; /* after which it is free again */
} TkStaging;

/* In start.c. Waits for the start. An engine lasts as long as the process. */
TkEngine *tk_engine_get (int device, GError **error);

/* Makes @device current. */
TkEngine *tk_engine_new (int device, GError **error);

const char *tk_engine_name (const TkEngine *engine);

/* The error of a context that has failed, which stays so. */
cudaError_t tk_engine_check (const TkEngine *engine);

/* A copy of @bytes on the device, which stays there for the next user with the same tree. */
cudaError_t tk_engine_keep_constant (TkEngine *engine, GBytes *bytes, const void **copy);

/* Never waits for another user. */
cudaError_t tk_engine_take_block (TkEngine *engine, gsize size, TkBlock **block);
void tk_engine_return_block (TkEngine *engine, TkBlock *block);

/* The idle blocks that are kept depend on how many users there are. */
void tk_engine_join (TkEngine *engine);
void tk_engine_leave (TkEngine *engine);

/* Return it as soon as its copy has been started. Unless it @waits for that of other users, it may
 * give NULL. */
cudaError_t tk_engine_take_staging (TkEngine *engine, gboolean waits, TkStaging **staging);
void tk_engine_return_staging (TkEngine *engine, TkStaging *staging);
