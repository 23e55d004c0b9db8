/* A manifest as it was read: its claims, its signatures and timestamps, and its faults. */
#pragma once

#include "base/input.h"
#include "base/remarks.h"
#include "context/values.h"
#include "evidence/timestamp.h"
#include "hash/shape.h"
#include "manifest/notice.h"
#include "manifest/parts.h"

/* How much the manifest had claimed as of one of its lines, with the chain whole that far. */
typedef struct {
  guint64 line;   /* 0 where there is no such line */
  guint64 claims; /* the lines up to there that are about the recording */
  guint segments;
  guint rewrites;
  gboolean is_rewriting; /* no segment or seal has followed the last of those */
  gboolean sealed;
} TkPoint;

typedef struct {
  TkRewrite rewrite;
  guint position;  /* of its segment in the list */
  TkDigest former; /* the digest that it replaced */
} TkListedRewrite;

/* A key with its last valid signature, or a valid timestamp. */
typedef struct {
  char *text;        /* the key or the token, in base64 */
  TkPoint point;     /* that it vouches for */
  guint64 line;      /* its own */
  TkStamped stamped; /* of a timestamp */
} TkAttestation;

typedef struct {
  guint64 file_size;
  TkOrigin origin;
  gboolean has_holes; /* records of a stream are missing, which is no fault */
  TkRemarks faults;   /* breaks in the chain, broken rules, wrong signatures */
  TkRemarks notes;    /* what was skipped */
  char *refusal;      /* names what this version does not know; nothing below counts then */

  TkCovers covers;
  guint tracks; /* with segments, where frames are covered */
  TkShape shape;
  gboolean shape_guessed; /* the header has been lost or damaged */
  char *recording;
  char *created;
  gboolean sealed_later;
  TkMembership membership;
  TkPin source;
  TkParts *parts;    /* of a set, which has no segments; else NULL */
  GArray *playlists; /* of TkDigest: the versions of the one that plays those */
  gboolean has_link;
  TkLink link;
  GStrv certificates; /* of its signer, in base64; or NULL */
  gboolean has_token; /* its signer's key is in one, so its last lines may have gone unsigned */

  /* All of their values are withheld, until tk_manifest_disclose() finds them. */
  GArray *fields;  /* of TkValue */
  GArray *markers; /* of TkMarker */

  /* Of TkSegment, with their current digests. They tile the file unless there are faults. */
  GArray *segments;
  GArray *rewrites; /* of TkListedRewrite */
  GArray *breaks;   /* of TkBreak */

  gboolean sealed;
  TkSeal seal;
  gboolean top_agrees; /* the seal's top is that of the segments */
  TkDigest receipt;    /* of the last claim, if there is one */
  TkDigest last_line;  /* the receipt that a new line would chain to */

  gboolean is_excerpt; /* its file holds only some segments, by one of the next two */
  TkExcerpt excerpt;
  const GArray *cuts; /* of TkCut, where it is redacted; else NULL */
  GArray *notices;    /* of TkNotice: that redaction, or the retirements of a set */

  GArray *signatures; /* these two are of TkAttestation */
  GArray *timestamps;
  GTree *receipts; /* of all its lines, where they ride in its video; else NULL */

  TkPoint sought; /* the line whose receipt the reader was asked to look for */
  TkPoint end;    /* all that is claimed, whether the chain is whole or not */
} TkManifest;

TkManifest *tk_manifest_new (void);
void tk_manifest_free (TkManifest *manifest);

/* Whether its file holds the segment at @position, which an excerpt need not. */
gboolean tk_manifest_holds (const TkManifest *manifest, guint position);

/* NULL where it has none of that name, in any case. */
const TkValue *tk_manifest_find_field (const TkManifest *manifest, const char *name);

/* Pointers to the TkValue of each field, and then of each marker. */
GPtrArray *tk_manifest_list_values (const TkManifest *manifest);

/* Whether it was made for a whole file of just @size bytes. */
gboolean tk_manifest_is_of_size (const TkManifest *manifest, guint64 size);

/* Whether they differ only in signatures and timestamps, if one has all lines of the other. */
gboolean tk_manifest_claims_alike (const TkManifest *one, const TkManifest *other);

/* Whether it is the very one that @part was closed with. */
gboolean tk_manifest_is_of_part (const TkManifest *manifest, const TkPart *part);

/* The time of all of its segments. */
TkPeriod tk_manifest_time (const TkManifest *manifest);

/* The rewrite that may have been half done as of @point, or NULL. */
const TkRewrite *tk_manifest_in_flight (const TkManifest *manifest, const TkPoint *point);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkManifest, tk_manifest_free)
