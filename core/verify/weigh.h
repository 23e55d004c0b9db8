/* Works out how far the evidence that the user kept away from a recording vouches for its manifest.
 */
#pragma once

#include "evidence/issuers.h"
#include "manifest/manifest.h"
#include "treekeccak-gio.h"

/* Each may be NULL. */
typedef struct {
  const TkDigest *expected; /* a receipt or a top */
  TkTrust *trust;           /* these two say who may record */
  const TkIssuers *issuers;
  TkCertificates *authorities;
  TkRevocations *revocations;
  TkTrust *redactors, *retirers;

  TkContext *required; /* fields that the recording must have */
  const char *follows; /* the recording that it must link to, as for tk_link_find() */
  const char *values;  /* the file of values, where that is not beside the manifest */

  /* For a part of a set that speaks for its parts. */
  gboolean is_spoken_for;
  const TkDigest *signed_receipt; /* that a trusted key has signed in the set's manifest */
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

  TkCertificateFacts *certificate; /* that the manifest has for it, or NULL */

  /* Where that was held to the trusted issuers. */
  gint64 judged_at;    /* in seconds since 1970; else 0 */
  gboolean is_stamped; /* that is the time of a timestamp, and not the present */
  char *doubt;         /* why it is not accepted, or NULL */
  const char *caveat;  /* what that leaves open, or NULL */
};

typedef struct {
  const TkNotice *notice;
  TkHex fingerprint; /* of its key; empty where it has none */
  char *name;        /* under which that is trusted for such notices, or NULL */
} TkWeighedNotice;

/* A row has what became of a requirement, and then the members of its TkRequirementMeaning. */
/* clang-format off */
#define TK_REQUIREMENT_TABLE(ROW) \
  ROW (MET, "met", INTACT, "is as required") \
  ROW (UNVOUCHED, "not-vouched", INCOMPLETE, \
      "is as required, but no trusted key or receipt vouches for it") \
  ROW (WITHHELD, "withheld", INCOMPLETE, "is required, and its value is withheld") \
  ROW (DIFFERENT, "different", MODIFIED, "is not the required one") \
  ROW (ABSENT, "absent", MODIFIED, "is required, and is not there")
/* clang-format on */

#define TK_REQUIREMENT_STATE(state, ...) TK_REQUIREMENT_##state,
typedef enum {
  TK_REQUIREMENT_TABLE (TK_REQUIREMENT_STATE)
} TkRequirementState;

typedef struct {
  const char *name;
  TkVerdict verdict;
  const char *sentence;
} TkRequirementMeaning;

extern const TkRequirementMeaning tk_requirement_meanings[];

typedef struct {
  char *field; /* NULL for the link to the recording before */
  TkRequirementState state;
} TkRequirement;

typedef struct {
  TkVouched vouched[TK_EVIDENCE_KINDS];
  TkPoint reach[TK_EVIDENCE_KINDS]; /* the last line that each vouches for */
  gboolean needs_set; /* a timestamp was asked of a part, and only its set can have one */
  gboolean may_lapse; /* a trusted key has said that the last lines may go unsigned */
  GPtrArray *signers; /* of TkSigner */
  GPtrArray *stamps;  /* of TkStamp */
  GArray *notices;    /* of TkWeighedNotice */
  GTree *retired;     /* from the number of a part to the best of those that retires it */
  GArray *required;   /* of TkRequirement */
} TkWeighing;

/* The reader of @manifest must have sought the expected hash. @links_well: the manifest's link is
 * to the recording that it must follow. */
TkWeighing *tk_weigh (const TkManifest *manifest, const TkEvidence *evidence, gboolean links_well);
void tk_weighing_free (TkWeighing *weighing);
void tk_signer_unref (TkSigner *signer);

/* No line is vouched for without the header, however many blank ones come before that. */
#define TK_HEADER_LINE 1

/* Whether a receipt or a key vouches for the line with that number. A timestamp does not, since
 * anyone can get one. */
gboolean tk_weighing_vouches_for (const TkWeighing *weighing, guint64 line);

/* Whether the recorder has given the name of @part to a later one. Whoever deletes a part could add
 * a line that says so, so where keys are trusted, one of them must have signed it. */
gboolean tk_weighing_is_rotated (const TkWeighing *weighing, const TkPart *part);

/* Whether the manifest is redacted, and by someone who is trusted to do that. */
gboolean tk_weighing_trusts_redaction (const TkWeighing *weighing);

/* The requirement that is furthest from being met, or NULL where all are met. */
const TkRequirement *tk_weighing_find_unmet (const TkWeighing *weighing);

/* In attestations.c. Fills in the signers and the stamps, and how far they reach. */
void tk_weigh_attestations (
    TkWeighing *weighing, const TkManifest *manifest, const TkEvidence *evidence);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkWeighing, tk_weighing_free)
