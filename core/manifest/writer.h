/* Writes a manifest: makes each line, chains it to the one before, signs it and syncs it. */
#pragma once

#include "base/output.h"
#include "evidence/key.h"
#include "hash/shape.h"
#include "manifest/claims.h"

typedef struct _TkManifestWriter TkManifestWriter;

/* @output and @key stay the caller's, and either may be NULL. Without an output the lines are made
 * all the same, for their receipts. After an error, nothing more may be added. */
TkManifestWriter *tk_manifest_writer_new (TkOutput *output, const TkKey *key);
void tk_manifest_writer_free (TkManifestWriter *writer);

typedef struct {
  const TkShape *shape;
  TkCovers covers;
  const TkMembership *part; /* or NULL */
  gboolean sealed_later;    /* the file was there before its manifest */
  TkPin source;
} TkHeader;

gboolean tk_manifest_writer_add_header (
    TkManifestWriter *writer, const TkHeader *header, GError **error);

/* The UUID in the header. */
const char *tk_manifest_writer_recording (const TkManifestWriter *writer);

/* Has the line of the next segment list it, or that of a later one if it is full. */
void tk_manifest_writer_note_break (TkManifestWriter *writer, const TkBreak *found);

/* Fills in the segment's index and offset. */
gboolean tk_manifest_writer_add_segment (
    TkManifestWriter *writer, TkSegment *segment, GError **error);

gboolean tk_manifest_writer_add_rewrite (
    TkManifestWriter *writer, const TkRewrite *rewrite, GError **error);

/* For a set. It can be sealed only when each of its parts is closed. */
gboolean tk_manifest_writer_add_part (
    TkManifestWriter *writer, guint64 index, const char *name, GError **error);
gboolean tk_manifest_writer_add_close (TkManifestWriter *writer, guint64 index, const TkSeal *seal,
    const TkDigest *receipt, GError **error);
gboolean tk_manifest_writer_can_seal (const TkManifestWriter *writer);

/* Fills in all of @seal but its ending. */
gboolean tk_manifest_writer_add_seal (TkManifestWriter *writer, TkSeal *seal, GError **error);

/* Goes on with a manifest of @size bytes, whose last good line has the receipt @last_line. Only the
 * two kinds of line below can be added to it. */
TkManifestWriter *tk_manifest_writer_resume (
    TkOutput *output, guint64 size, const TkDigest *last_line);
gboolean tk_manifest_writer_add_timestamp (
    TkManifestWriter *writer, const TkDigest *receipt, const char *token, GError **error);
gboolean tk_manifest_writer_add_excerpt (
    TkManifestWriter *writer, const TkExcerpt *excerpt, GError **error);

/* The receipt of the line last added, which is not that of its signature. */
const TkDigest *tk_manifest_writer_receipt (const TkManifestWriter *writer);

/* That line and its signature, as they were written. */
const char *tk_manifest_writer_latest (const TkManifestWriter *writer);

/* The listed segment that holds @offset, or NULL. Valid until a segment is added. */
const TkSegment *tk_manifest_writer_find (const TkManifestWriter *writer, guint64 offset);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkManifestWriter, tk_manifest_writer_free)
