/* Encryption and authentication in one pass, as Sevestre sketches them (6.3). docs/papers.md has
 * the layout. */
#pragma once

#include "sevestre.h"

typedef struct {
  guint32 cipher[TK_SEVESTRE_RATE];
  guint32 mac[TK_SEVESTRE_RATE];
} TkEnvelopeKeys;

#define TK_ENVELOPE_HEAD_SIZE (8 + TK_SEVESTRE_DIGEST_SIZE)
#define TK_ENVELOPE_OVERHEAD (TK_ENVELOPE_HEAD_SIZE + TK_SEVESTRE_DIGEST_SIZE)

/* @envelope gets TK_ENVELOPE_OVERHEAD bytes more than @size. A nonce must never be used again. */
gboolean tk_envelope_seal (TkSevestre *engine, const TkEnvelopeKeys *keys,
    const guint32 nonce[TK_SEVESTRE_RATE], const guint8 *plain, guint64 size, guint8 *envelope,
    GError **error);

/* @plain gets that many fewer. It is all zeros unless the tag is right. */
gboolean tk_envelope_open (TkSevestre *engine, const TkEnvelopeKeys *keys, const guint8 *envelope,
    guint64 size, guint8 *plain, GError **error);

/* The domain of the error for a tag that is wrong. */
#define TK_ENVELOPE_FORGED (g_quark_from_static_string ("tk-envelope-forged"))
