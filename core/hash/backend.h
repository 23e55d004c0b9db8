/* A back end turns messages into tree digests, on the CPU or on a GPU.
 *
 * One thread at a time feeds it, in either of two ways: tk_backend_hash() for messages that are
 * there in full, or tk_backend_append() and tk_backend_close() for those that arrive in pieces. */
#pragma once

#include "base/digest.h"
#include "base/source.h"
#include "hash/shape.h"

typedef struct _TkBackend TkBackend;

typedef struct {
  TkBackendChoice choice;
  guint device;
  guint threads;      /* 0: one for each core */
  const char *kernel; /* see tk_kernel_find() */
  guint64 work;       /* the bytes to be hashed, for TK_BACKEND_AUTO; 0 where there is no telling */
  guint64 device_memory; /* a bound in bytes; 0: TK_DEFAULT_DEVICE_MEMORY */

  /* Optional. TK_BACKEND_AUTO calls it, from any thread, when it has taken the GPU or found that it
   * cannot, and again with a @failure when @successor takes the place of that GPU. */
  void (*moved) (const GError *failure, const TkBackend *successor, gpointer data);
  gpointer data;
} TkBackendOptions;

#define TK_DEFAULT_DEVICE_MEMORY ((guint64) 512 << 20)

/* Work that is worth a GPU as soon as there is one, and work that only a GPU can do. */
#define TK_WORK_HEAVY ((guint64) 1 << 60)
#define TK_WORK_ON_DEVICE G_MAXUINT64

typedef struct {
  TkSource source;
  TkDigest digest;
  int failure;           /* as from tk_source_read(); the digest counts only where this is 0 */
  const char *hashed_by; /* the name of that back end */
} TkMessage;

/* Needs no back end, so that a buffer pool can outlive one. The pages are usable if it fails. */
typedef void (*TkPinFunction) (TkPages *pages, int device);

typedef struct {
  const char *name;
  TkPinFunction pin; /* optional */
  gboolean (*hash) (TkBackend *backend, TkMessage *messages, gsize count, GError **error);
  /* Without @release, the sources have been read on return. Returns as tk_source_read() does. */
  int (*append) (TkBackend *backend, const TkSource *sources, guint count, GDestroyNotify release,
      gpointer data);
  /* Leads to one call of tk_backend_deliver(), come what may. */
  void (*close) (TkBackend *backend);
  gboolean (*check) (TkBackend *backend, GError **error); /* optional: whether it still works */
  void (*free) (TkBackend *backend);

  /* For a back end that wraps others. */
  gboolean (*collect) (TkBackend *backend, TkDigest *digest, GError **error);
  TkBackend *(*at_work) (TkBackend *backend);
  void (*expect) (TkBackend *backend, guint64 work);
} TkBackendClass;

struct _TkBackend {
  const TkBackendClass *klass;
  TkShape shape;
  guint threads;
  int device;        /* whose memory it reads, or -1 */
  char *description; /* the hardware at work, for people */
  char *passed_over; /* why TK_BACKEND_AUTO could not have the GPU, or NULL */
  GAsyncQueue *results;
};

guint tk_backend_count_threads (const TkBackendOptions *options);

/* TK_BACKEND_AUTO never waits for CUDA here. */
TkBackend *tk_backend_new (const TkShape *shape, const TkBackendOptions *options, GError **error);

/* Like tk_backend_new(), but leaves the back end at @backend there if it suits. For a caller that
 * goes through many files with the same options. */
gboolean tk_backend_renew (
    TkBackend **backend, const TkShape *shape, const TkBackendOptions *options, GError **error);

/* Announces @work more bytes, so that TK_BACKEND_AUTO can start CUDA in time. It may move to the
 * GPU now, unless a message is open, and for TK_WORK_ON_DEVICE waits to do so. */
void tk_backend_expect (TkBackend *backend, guint64 work);

/* Waits for the work in flight. */
void tk_backend_free (TkBackend *backend);

/* Whether it still works. A GPU that has failed stays so. Any thread may call it. */
gboolean tk_backend_check (TkBackend *backend, GError **error);

/* @backend itself, or the one inside it that gets the next message. Any thread may call it. */
TkBackend *tk_backend_at_work (TkBackend *backend);

/* Lets a GPU that is at work read @pages by itself. That is slow, and pays where they are reused.
 */
void tk_backend_pin (TkBackend *backend, TkPages *pages);

/* Hashes whole messages, many at a time. A message that cannot be read fails alone. No appended
 * message may be open. */
gboolean tk_backend_hash (TkBackend *backend, TkMessage *messages, gsize count, GError **error);

/* Adds @sources to the open message. With @release, it may return before they have been read, and
 * calls @release (@data) afterwards, from any thread, on failure too. */
gboolean tk_backend_append (TkBackend *backend, const TkSource *sources, guint count,
    GDestroyNotify release, gpointer data, GError **error);

/* Ends the open message, and may return before it is hashed. */
void tk_backend_close (TkBackend *backend);

/* Waits for the digest of the oldest closed message. Another thread may do this during feeding. If
 * it fails and the back end still works, only that message was lost, with a replaced GPU. */
gboolean tk_backend_collect (TkBackend *backend, TkDigest *digest, GError **error);

/* Appends, closes and collects one message, and does so again if it was lost. */
gboolean tk_backend_hash_parts (
    TkBackend *backend, const TkSource *parts, guint count, TkDigest *digest, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkBackend, tk_backend_free)

/* One line for each GPU, or NULL and the reason why there is none. */
GStrv tk_backend_list_devices (GError **error);

/* The CUcontext that all back ends on @device share, or NULL. */
gpointer tk_backend_cuda_context (guint device);

/* For the back ends themselves. */
void tk_backend_init (TkBackend *backend, const TkBackendClass *klass, const TkShape *shape,
    const TkBackendOptions *options);
void tk_backend_deliver (TkBackend *backend, const TkDigest *digest_or_null);
TkBackend *tk_backend_cpu_new (
    const TkShape *shape, const TkBackendOptions *options, GError **error);
TkBackend *tk_backend_cuda_new (
    const TkShape *shape, const TkBackendOptions *options, GError **error);
TkBackend *tk_backend_auto_new (
    const TkShape *shape, const TkBackendOptions *options, GError **error);

/* Starts CUDA in the background. Once that is over, tk_backend_cuda_new() returns at once. */
void tk_backend_cuda_start (guint device);
gboolean tk_backend_cuda_has_started (guint device);

/* In mapping.c. Hashes cached files where they lie, which saves copying them out of the kernel. */

/* Lets tk_hash_files() map files. A mapped file that shrinks or has a bad sector raises SIGBUS, so
 * this takes that signal over: it is for a program of our own, never for a host's. */
void tk_mapping_allow (void);

/* tk_backend_hash() for messages in files, with the same results and the same failures. */
gboolean tk_hash_files (TkBackend *backend, TkMessage *messages, gsize count, GError **error);

/* The digest of all of an input that can seek, from a back end of its own. */
gboolean tk_hash_input (TkInput *input, const TkShape *shape, TkBackendOptions options,
    TkDigest *digest, GError **error);
