/* Makes the lines of a manifest, from its header to its seal. */
#pragma once

#include "context/values.h"
#include "hash/shape.h"
#include "manifest/chain.h"
#include "manifest/parts.h"

/* Stores lines for the file of values, before the manifest commits to them. All zeros drops them.
 */
typedef struct {
  gboolean (*keep) (const GString *lines, gpointer data, GError **error);
  gpointer data;
} TkValueKeeper;

typedef struct _TkManifestWriter TkManifestWriter;

/* @output and @key are as for tk_chain_new(). After an error, nothing more may be added. */
TkManifestWriter *tk_manifest_writer_new (TkOutput *output, TkKey *key, TkValueKeeper keeper);
void tk_manifest_writer_free (TkManifestWriter *writer);

typedef struct {
  const TkShape *shape;
  TkCovers covers;
  const TkMembership *part; /* or NULL */
  gboolean sealed_later;    /* the file was there before its manifest */
  TkPin source;
  const TkContext *context; /* or NULL */
  gboolean is_in_stream;    /* its lines ride in the video that it covers */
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

/* Of its value, only the text is needed. */
gboolean tk_manifest_writer_add_marker (
    TkManifestWriter *writer, const TkMarker *marker, GError **error);

/* For a set. It can be sealed only when each of its parts is closed. */
gboolean tk_manifest_writer_add_part (
    TkManifestWriter *writer, guint64 index, const char *name, GError **error);
gboolean tk_manifest_writer_add_close (TkManifestWriter *writer, guint64 index, const TkSeal *seal,
    const TkDigest *receipt, GError **error);
gboolean tk_manifest_writer_add_playlist (
    TkManifestWriter *writer, const TkDigest *digest, GError **error);
const TkPart *tk_manifest_writer_find_part (const TkManifestWriter *writer, const char *name);
gboolean tk_manifest_writer_can_seal (const TkManifestWriter *writer);

/* Fills in all of @seal but its ending and its clock. */
gboolean tk_manifest_writer_add_seal (TkManifestWriter *writer, TkSeal *seal, GError **error);

/* It knows of the line last added. */
TkChain *tk_manifest_writer_chain (const TkManifestWriter *writer);

/* The listed segment that holds @offset, or NULL. Valid until a segment is added. */
const TkSegment *tk_manifest_writer_find (const TkManifestWriter *writer, guint64 offset);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkManifestWriter, tk_manifest_writer_free)
