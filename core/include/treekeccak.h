/* libtreekeccak: the leaf-interleaved Keccak tree hash, on CUDA or on CPU vector kernels.
 *
 *   guint8 digest[TK_DIGEST_SIZE];
 *   if (!tk_hash (NULL, TK_BACKEND_AUTO, 0, data, size, digest, &error))
 *     ...
 *
 * A digest depends on the tree and the bytes alone: never on the back end, the number of threads
 * or the way that the bytes were split into calls. The library does not print, exit or abort.
 *
 * treekeccak-gio.h has the objects that seal and verify recordings.
 */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define TK_API __attribute__ ((visibility ("default")))

#define TK_DIGEST_SIZE 32

#define TK_ERROR (tk_error_quark ())

/* Later releases may add codes. */
typedef enum {
  TK_ERROR_INVALID, /* an illegal tree, or another argument that makes no sense */
  TK_ERROR_DEVICE,  /* the GPU is absent or has failed */
  TK_ERROR_MEMORY,
  TK_ERROR_READ,
  TK_ERROR_WRITE,
  TK_ERROR_NO_SPACE,
} TkError;

typedef enum {
  TK_BACKEND_AUTO, /* the GPU where one works, unless the input is known to be too small for it */
  TK_BACKEND_CUDA,
  TK_BACKEND_CPU,
} TkBackendChoice;

TK_API GQuark tk_error_quark (void);

/* The library's version, as "major.minor.micro". */
TK_API const char *tk_version (void);

/* Hashing has no bindings. */
#ifndef __GI_SCANNER__

/* Hashes one message after another. Use it from one thread at a time. */
typedef struct _TkHasher TkHasher;

/* @tree is a name such as "shake256" or "keccak576-h6-d4-b128", or NULL for the default.
 * @threads limits the CPU threads at work; 0 means one for each core. */
TK_API TkHasher *tk_hasher_new (
    const char *tree, TkBackendChoice backend, guint threads, GError **error);

/* Adds bytes to the message. They have been read when the call returns. */
TK_API gboolean tk_hasher_update (TkHasher *hasher, const void *data, gsize size, GError **error);

/* Ends the message. The hasher is then ready for the next one. After an error from this call or
 * from tk_hasher_update(), it can only be freed. */
TK_API gboolean tk_hasher_finish (TkHasher *hasher, guint8 digest[TK_DIGEST_SIZE], GError **error);

TK_API void tk_hasher_free (TkHasher *hasher);

/* Hashes one message in one call. */
TK_API gboolean tk_hash (const char *tree, TkBackendChoice backend, guint threads, const void *data,
    gsize size, guint8 digest[TK_DIGEST_SIZE], GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkHasher, tk_hasher_free)

#endif

G_END_DECLS
