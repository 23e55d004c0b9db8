/* What the public objects share. */
#pragma once

#include "base/output.h"
#include "base/properties.h"
#include "base/words.h"
#include "record/excerpt.h"
#include "record/recorder.h"
#include "verify/checker.h"

#define TK_SETTING (G_PARAM_READWRITE | G_PARAM_CONSTRUCT_ONLY | G_PARAM_STATIC_STRINGS)

struct _TkProcessor {
  GObject parent;
  TkBackendOptions backend;
  GError *failure;   /* why the settings cannot be used, or NULL */
  GAsyncQueue *idle; /* of TkBackend, for the next calls */
};

/* One call of a public function, on that thread's stack. */
typedef struct {
  TkMeter meter;
  TkProcessor *processor;
  TkBackend *backend; /* or NULL until it needs one */
  GThread *thread;
  gint64 next_progress;
  guint64 total; /* or 0 */
  GStrv paths;   /* optional: they are measured for the total, once the call turns out to be long */
} TkCall;

/* Fails where the settings cannot be used. */
gboolean tk_call_begin (
    TkCall *call, gpointer processor, GCancellable *cancellable, GError **error);
void tk_call_clear (TkCall *call);

/* Takes @result or else @failure, which may be NULL, and gives them out. Cancelling overrides both,
 * as it makes reads fail. */
TkReport *tk_call_finish (TkCall *call, TkResult *result, GError *failure, GError **error);

/* Opens a GFile or a GInputStream. A missing manifest is an error of its own. */
TkInput *tk_call_open (TkCall *call, gpointer source, gboolean is_manifest, GError **error);

/* The path or URI of a GFile; "-" for a stream. */
char *tk_source_name (gpointer source);

/* NULL, with an error if that is wanted, where @file is not on a local file system. */
const char *tk_local_path (GFile *file, GError **error);

/* The same, but it also takes a URL that core can read. */
const char *tk_readable_path (GFile *file, GError **error);

/* The manifest of @file, which may be that for its frames if it is @to_read. */
GFile *tk_manifest_beside (GFile *file, gboolean to_read);

/* Takes @result. */
TkReport *tk_report_new (TkResult *result);

/* @manifest and @source are each a GFile or a GInputStream. Without a @source it inspects. */
TkResult *tk_call_check (
    TkCall *call, const TkCheckOptions *options, gpointer source, gpointer manifest);

/* In evidence.c. The properties of a verifier that say what it trusts and requires. */
typedef struct {
  GStrv trust, issuers, signers, revocations, redactors, retirers, required;
  char *expect, *authorities, *follows, *values;

  /* What the evidence points to, once it is loaded. */
  TkDigest expected;
  TkIssuers loaded_issuers;
} TkEvidenceSource;

void tk_evidence_install (GObjectClass *klass, guint offset);
gboolean tk_evidence_load (TkEvidenceSource *source, TkEvidence *evidence, GError **error);
void tk_evidence_clear (TkEvidenceSource *source, TkEvidence *evidence);

/* Takes a negative start or end for no limit. */
gboolean tk_close_period (TkPeriod *period, GError **error);

/* The properties "key" and "passphrase-file", for a TkKeySource at @offset in the instance. */
void tk_install_key (GObjectClass *klass, guint offset);

/* Makes an excerpt or a redacted copy, with @options that ask for all of it. */
TkResult *tk_call_edit (TkCall *call, const TkCheckOptions *options, gpointer source,
    gpointer manifest, const TkEdit *edit, GFile *target, gboolean replace, GError **error);

/* The arguments of tk_custodian_retire(). */
typedef struct {
  guint64 first, last;
  gint64 before;
  const char *reason;
  TkKey *key;
  gboolean is_dry_run;
  TkRetireFunc func;
  gpointer data;
} TkRetirement;

gboolean tk_call_retire (TkCall *call, GFile *set, const TkRetirement *order, GError **error);

typedef struct {
  GFile *target; /* NULL for the recording itself */
  gboolean replace, has_values;
  TkKey *key; /* that signs it too; or NULL */
} TkEmbedOrder;

TkResult *tk_call_embed (
    TkCall *call, GFile *file, GFile *manifest, const TkEmbedOrder *order, GError **error);
TkResult *tk_call_extract (TkCall *call, GFile *file, GFile *target, GError **error);

/* As tk_manifest_beside(), but passing over a manifest of bytes for one of frames. */
GFile *tk_frames_manifest_beside (GFile *file);

/* Exports the run that has @time, or the longest where that is negative. */
TkResult *tk_call_export (TkCall *call, const TkCheckOptions *options, GFile *file, GFile *manifest,
    gint64 time, GFile *target, GError **error);

/* Writes all frames of @file but those that @proof cuts to @draft, and checks that against it. */
TkResult *tk_call_redact_frames (TkCall *call, const TkCheckOptions *options, GFile *file,
    GFile *manifest, const TkSequel *proof, GFile *proof_file, const TkDraft *draft,
    GError **error);

/* Writes the @draft of a manifest, and returns the report on it. The draft is the caller's to free
 * even where this fails. */
TkResult *tk_sealer_draft (TkSealer *sealer, TkInput *input, const char *manifest,
    const TkMembership *part, TkBackend **backend, guint threads, TkDraft **draft, GError **error);

/* Those that follow from its properties. */
TkRecorderOptions tk_sealer_get_options (TkSealer *sealer);

/* The report on a new manifest, which lies at @path and is to have @name. */
TkResult *tk_inspect_sealed (
    const char *name, const char *path, const TkBackendOptions *options, GError **error);

TkResult *tk_call_seal_playlist (TkCall *call, GFile *file, GError **error);

/* With its manifest and its values, durably. */
gboolean tk_delete_recording (const char *path, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (TkCall, tk_call_clear)
