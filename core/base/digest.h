/* The 32-byte hashes of the format, and the plain SHAKE256 behind receipts and tops. */
#pragma once

#include "base/error.h"

typedef struct {
  guint8 bytes[TK_DIGEST_SIZE];
} TkDigest;

/* Returned by value, so that tk_digest_hex (&d).text can stand in an argument list. */
typedef struct {
  char text[2 * TK_DIGEST_SIZE + 1];
} TkHex;

TkHex tk_digest_hex (const TkDigest *digest);

/* Reads exactly 64 lower-case hex digits, as a manifest has them. */
gboolean tk_digest_from_hex (TkDigest *digest, const char *text, gsize length);

/* Reads a hash as people paste it: in either case, with white space round it. */
gboolean tk_digest_from_typed (TkDigest *digest, const char *text);

gboolean tk_digest_equal (const TkDigest *a, const TkDigest *b);

/* From the kernel. */
gboolean tk_random_fill (void *bytes, gsize size, GError **error);

/* SHAKE256 from libcrypto. It starts afresh after each tk_shake_finish(), which is also where a
 * failure of any earlier call is reported. */
typedef struct _TkShake TkShake;

TkShake *tk_shake_new (void);
void tk_shake_update (TkShake *shake, const void *data, gsize size);
void tk_shake_update_le64 (TkShake *shake, guint64 value);
gboolean tk_shake_finish (TkShake *shake, TkDigest *digest, GError **error);
void tk_shake_free (TkShake *shake);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkShake, tk_shake_free)
