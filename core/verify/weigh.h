/* Works out how far the evidence that the user kept away from a recording vouches for its manifest.
 */
#pragma once

#include "evidence/key.h"
#include "evidence/timestamp.h"
#include "manifest/manifest.h"
#include "treekeccak-gio.h"

/* Each may be NULL. */
typedef struct {
  const TkDigest *expected; /* a receipt or a top */
  TkTrust *trust;
  TkAuthorities *authorities;
} TkEvidence;

typedef enum {
  TK_BY_HASH,
  TK_BY_KEY,
  TK_BY_TIME,
  TK_EVIDENCE_KINDS,
} TkEvidenceKind;

typedef enum {
  TK_VOUCHED_NOT_ASKED,
  TK_VOUCHED_NOTHING,
  TK_VOUCHED_PART,    /* lines before the seal */
  TK_VOUCHED_CONTENT, /* the top */
  TK_VOUCHED_ALL,
} TkVouched;

/* How the dates of a trusted certificate stand to the time that the manifest gives as its own. */
typedef enum {
  TK_LAPSE_NONE,
  TK_LAPSE_NOT_YET_VALID,
  TK_LAPSE_EXPIRED_BEFORE,
  TK_LAPSE_EXPIRED_SINCE,
} TkLapse;

/* It is counted with g_atomic_rc_box_acquire(). */
struct _TkSigner {
  char *key; /* in base64 */
  TkHex fingerprint;
  char *name;        /* under which it is trusted, or NULL */
  TkPoint reach;     /* its last signature */
  TkLapse lapse;     /* which has no say in the verdict */
  gint64 lapse_date; /* the start or end of validity that it is about, in seconds since 1970 */
};

typedef struct {
  TkVouched vouched[TK_EVIDENCE_KINDS];
  TkPoint reach[TK_EVIDENCE_KINDS]; /* the last line that each vouches for */
  gboolean needs_set; /* a timestamp was asked of a part, and only its set can have one */
  GPtrArray *signers; /* of TkSigner */
  GPtrArray *stamps;  /* of TkStamp */
} TkWeighing;

/* The reader of @manifest must have sought the expected hash. */
TkWeighing *tk_weigh (const TkManifest *manifest, const TkEvidence *evidence);
void tk_weighing_free (TkWeighing *weighing);
void tk_signer_unref (TkSigner *signer);

/* Whether the recorder has given the name of @part to a later one. Whoever deletes a part could add
 * a line that says so, so where keys are trusted, one of them must have signed it. */
gboolean tk_weighing_is_rotated (const TkWeighing *weighing, const TkPart *part);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkWeighing, tk_weighing_free)
