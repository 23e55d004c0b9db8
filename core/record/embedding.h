/* Puts a manifest into its recording, and takes it out again. */
#pragma once

#include "base/output.h"
#include "manifest/embedded/embedded.h"
#include "manifest/sequel.h"

/* A recording without its carrier, and a copy of its manifest to which lines can be added. */
typedef struct {
  TkInput *recording;
  GBytes *values; /* that its carrier had; else empty */
  TkDraft *copy;
  TkSequel *sequel;
} TkEmbedding;

/* Without a @manifest it takes the one beside @path, unless that lacks lines of the one inside. */
TkInput *tk_embedding_choose (const char *path, const char *manifest, GError **error);

/* The copy of the manifest lies beside @target meanwhile. */
TkEmbedding *tk_embedding_open (
    const char *path, const char *manifest, const char *target, TkMeter *meter, GError **error);
void tk_embedding_free (TkEmbedding *embedding);

/* Writes the recording with a new carrier to a draft for @target. That may be the recording itself,
 * which is then replaced whole or not at all. */
TkDraft *tk_embedding_draft (
    const TkEmbedding *embedding, const char *target, gboolean replace, GError **error);

/* Adds a carrier to a @file that was just recorded. @manifest has all its lines but the @last, and
 * @values names their file, or is NULL. Where this fails, the file is as it was. */
gboolean tk_embed_in_place (
    TkOutput *file, const TkOutput *manifest, const char *last, const char *values, GError **error);

gboolean tk_copy_input (
    TkInput *input, TkRange range, TkOutput *output, guint64 to, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkEmbedding, tk_embedding_free)
