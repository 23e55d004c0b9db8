/* Takes data through Sevestre's kernel a big block at a time, in each of the ways of his paper. */
#pragma once

#include "sevestre-cpu.h"

#define TK_SEVESTRE_DIGEST_SIZE (sizeof (guint32) * TK_SEVESTRE_RATE)

typedef enum {
  TK_SEVESTRE_ON_CPU,
  TK_SEVESTRE_PLAIN,      /* copy, kernel and top node in turn (4.1) */
  TK_SEVESTRE_OVERLAPPED, /* the top node works while the GPU has the next big block (4.2) */
  TK_SEVESTRE_STREAMS,    /* and copies and kernels overlap too */
  TK_SEVESTRE_SCHEDULES,
} TkSevestreSchedule;

/* As the command line has them, ending in NULL. */
extern const char *const tk_sevestre_schedule_names[];

typedef struct {
  TkSevestreWork work;
  const guint8 *in; /* NULL for the keystream; it may be @out */
  guint8 *out;      /* NULL for a tree alone */
  guint64 size;
  TkSponge800 *top; /* of the tree, which absorbs the values */

  /* In the keystream; it is moved on, so that the next run does not use the same. With a tree it
   * must be at the start of a block. */
  guint64 block;
  guint32 within_block;

  guint xor_threads; /* if not 0, the GPU gives only the keystream, and these XOR it (6.2) */
} TkSevestreJob;

typedef struct _TkSevestre TkSevestre;

TkSevestre *tk_sevestre_new (TkSevestreSchedule schedule, GError **error);
void tk_sevestre_free (TkSevestre *engine);

/* The job's memory should be pinned. */
gboolean tk_sevestre_run (TkSevestre *engine, TkSevestreJob *job, GError **error);

/* One of the two tree modes, which are defined for whole big blocks only. */
gboolean tk_sevestre_hash (TkSevestre *engine, const TkSevestreWork *work, const guint8 *data,
    guint64 size, guint32 digest[TK_SEVESTRE_RATE], GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkSevestre, tk_sevestre_free)

/* In envelope.c. Encryption and authentication in one pass, as Sevestre sketches them (6.3).
 * docs/papers.md has the layout. */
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
