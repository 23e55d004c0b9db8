/**
 * TkVerifier:
 *
 * Checks recordings against their manifests, and against the evidence in its properties. An
 * unreadable one gets a report too: a check returns %NULL only if cancelled or wrongly set up.
 */
#include "api/private.h"
#include "verify/judge.h"

#define MEMBER(name) G_STRUCT_OFFSET (TkVerifier, name)

struct _TkVerifier {
  TkProcessor parent;
  TkEvidenceSource source;
  TkPeriod period;
  gint64 segments[2];

  TkCheckOptions options;
};

G_DEFINE_TYPE (TkVerifier, tk_verifier, TK_TYPE_PROCESSOR)

static void
tk_verifier_constructed (GObject *object)
{
  TkVerifier *self = TK_VERIFIER (object);
  GError **failure = &self->parent.failure;

  G_OBJECT_CLASS (tk_verifier_parent_class)->constructed (object);
  self->options.backend = self->parent.backend;
  self->options.demux = tk_demux;
  if (self->period.start >= 0 || self->period.end >= 0)
    self->options.period = &self->period;
  if (self->segments[0] >= 0 || self->segments[1] >= 0) {
    self->segments[0] = MAX (self->segments[0], 0);
    self->options.indices = (const guint64 *) self->segments;
  }

  if (self->segments[1] >= 0 && self->segments[0] > self->segments[1])
    tk_fail (failure, TK_ERROR_INVALID, "The last segment to be checked lies before the first");
  else if (!self->options.period || tk_close_period (&self->period, failure))
    tk_evidence_load (&self->source, &self->options.evidence, failure);
}

static void
tk_verifier_finalize (GObject *object)
{
  TkVerifier *self = TK_VERIFIER (object);

  tk_evidence_clear (&self->source, &self->options.evidence);
  G_OBJECT_CLASS (tk_verifier_parent_class)->finalize (object);
}

static void
install_limit (GObjectClass *klass, guint member, const char *name, const char *blurb)
{
  g_object_class_install_property (
      klass, member, g_param_spec_int64 (name, NULL, blurb, -1, G_MAXINT64, -1, TK_SETTING));
}

static void
tk_verifier_class_init (TkVerifierClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = tk_property_set;
  object_class->get_property = tk_property_get;
  object_class->constructed = tk_verifier_constructed;
  object_class->finalize = tk_verifier_finalize;
  tk_evidence_install (object_class, MEMBER (source));
  g_object_class_install_property (object_class, MEMBER (options.wants_sha256),
      g_param_spec_boolean (
          "sha256", NULL, "Also give the SHA-256 of each file", FALSE, TK_SETTING));
  g_object_class_install_property (object_class, MEMBER (options.takes_excerpts),
      g_param_spec_boolean ("accept-excerpts", NULL,
          "Ask of an excerpt or a clip only what it holds", FALSE, TK_SETTING));
  install_limit (object_class, MEMBER (period.start), "start", "Check only from this time");
  install_limit (object_class, MEMBER (period.end), "end", "Check only up to this time");
  install_limit (
      object_class, MEMBER (segments[0]), "first-segment", "Check only from this segment");
  install_limit (
      object_class, MEMBER (segments[1]), "last-segment", "Check only up to this segment");
}

static void
tk_verifier_init (TkVerifier *self)
{
}

static TkReport *
check (TkVerifier *self, gpointer source, gpointer manifest, TkVerdict *best,
    GCancellable *cancellable, GError **error)
{
  g_auto (TkCall) call;
  TkResult *result = tk_call_begin (&call, self, cancellable, error)
      ? tk_call_check (&call, &self->options, source, manifest)
      : NULL;

  if (best)
    *best = result ? result->verdict : TK_VERDICT_UNREADABLE;
  return result ? tk_call_finish (&call, result, NULL, error) : NULL;
}

static void
drop_result (TkResult *result, gpointer unused)
{
  tk_result_free (result);
}

/**
 * tk_verifier_verify:
 * @file: a recording with its manifest beside it; or that manifest, the one of a set, or a playlist
 *
 * Returns: (transfer full):
 */
TkReport *
tk_verifier_verify (TkVerifier *verifier, GFile *file, GCancellable *cancellable, GError **error)
{
  const char *path = tk_readable_path (file, NULL);

  if (!path) {
    g_autoptr (GFile) manifest = tk_manifest_beside (file, TRUE);
    return check (verifier, file, manifest, NULL, cancellable, error);
  }

  g_auto (TkCall) call;
  if (!tk_call_begin (&call, verifier, cancellable, error))
    return NULL;

  const TkChecker checker = { verifier->options, &call.backend, &call.meter };
  call.paths = checker.options.period || checker.options.indices
      ? NULL
      : g_strdupv ((char *[]){ (char *) path, NULL });
  return tk_call_finish (
      &call, tk_audit_file (&(TkAudit){ &checker, drop_result }, path), NULL, error);
}

/**
 * tk_verifier_verify_against:
 * Returns: (transfer full):
 */
TkReport *
tk_verifier_verify_against (
    TkVerifier *verifier, GFile *file, GFile *manifest, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_FILE (file) && G_IS_FILE (manifest), NULL);
  return check (verifier, file, manifest, NULL, cancellable, error);
}

/**
 * tk_verifier_verify_stream:
 * @stream: read from its start if it can seek, which it must for frames; it stays open
 * @manifest: (nullable): %NULL for the one inside a stream that can seek
 *
 * Returns: (transfer full):
 */
TkReport *
tk_verifier_verify_stream (TkVerifier *verifier, GInputStream *stream, GInputStream *manifest,
    GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (
      G_IS_INPUT_STREAM (stream) && (!manifest || G_IS_INPUT_STREAM (manifest)), NULL);
  return check (verifier, stream, manifest, NULL, cancellable, error);
}

typedef struct {
  TkAuditFunc func;
  gpointer data;
  GCancellable *cancellable;
} Auditor;

static void
show (const Auditor *auditor, const char *path, TkResult *result)
{
  g_autofree char *name = tk_escape (path);
  g_autoptr (TkReport) report = result ? tk_report_new (result) : NULL;

  if (!g_cancellable_is_cancelled (auditor->cancellable))
    auditor->func (name, report, auditor->data);
}

static void
show_result (TkResult *result, gpointer auditor)
{
  show (auditor, result->path, result);
}

static void
show_skipped (const char *path, gpointer auditor)
{
  show (auditor, path, NULL);
}

/**
 * tk_verifier_audit:
 * @files: (array length=count): recordings, manifests, sets, playlists and folders, local or on a
 * server
 * @func: (scope call): gets each report in turn, on this thread; that of a set follows its parts'
 *
 * Returns: whether all were gone through, whatever their verdicts
 */
gboolean
tk_verifier_audit (TkVerifier *verifier, GFile **files, gsize count, GCancellable *cancellable,
    TkAuditFunc func, gpointer data, GError **error)
{
  g_auto (GStrv) paths = g_new0 (char *, count + 1);
  g_auto (TkCall) call;
  gboolean ok = tk_call_begin (&call, verifier, cancellable, error);
  const TkChecker checker = { verifier->options, &call.backend, &call.meter };
  TkAudit audit = { &checker, show_result, show_skipped, &(Auditor){ func, data, cancellable } };

  for (gsize i = 0; ok && i < count; i++)
    ok = (paths[i] = g_strdup (tk_readable_path (files[i], error))) != NULL;
  if (!ok)
    return FALSE;

  call.paths = checker.options.period || checker.options.indices ? NULL : g_strdupv (paths);
  tk_audit_paths (&audit, paths);
  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return FALSE;
  tk_call_finish (&call, NULL, NULL, NULL);
  return TRUE;
}

/**
 * tk_verifier_verify_tracks:
 * @files: (array length=count): containers, each with some of the tracks
 * @manifest: one that covers frames
 * @func: (scope call): gets the report on each file in turn, once all have been read
 *
 * A track that none of the files holds is missing in each report.
 *
 * Returns: whether all were gone through, whatever their verdicts
 */
gboolean
tk_verifier_verify_tracks (TkVerifier *verifier, GFile **files, gsize count, GFile *manifest,
    GCancellable *cancellable, TkAuditFunc func, gpointer data, GError **error)
{
  g_autoptr (GPtrArray) results = g_ptr_array_new ();
  TkCheckOptions options = verifier->options;
  g_auto (TkCall) call;

  if (!tk_call_begin (&call, verifier, cancellable, error))
    return FALSE;

  options.is_one_of_several = TRUE;
  for (gsize i = 0; i < count; i++)
    g_ptr_array_add (results, tk_call_check (&call, &options, files[i], manifest));
  tk_judge_together (results);
  for (guint i = 0; i < results->len; i++)
    show_result (results->pdata[i], &(Auditor){ func, data, cancellable });
  tk_call_finish (&call, NULL, NULL, NULL);
  return !g_cancellable_set_error_if_cancelled (cancellable, error);
}

/**
 * tk_verifier_inspect:
 * @best: (out) (optional): the best verdict that a recording could get against this manifest
 *
 * Returns: (transfer full): a report on the manifest alone
 */
TkReport *
tk_verifier_inspect (TkVerifier *verifier, GFile *manifest, TkVerdict *best,
    GCancellable *cancellable, GError **error)
{
  return check (verifier, NULL, manifest, best, cancellable, error);
}

/**
 * tk_verifier_inspect_stream:
 * @best: (out) (optional):
 *
 * Returns: (transfer full):
 */
TkReport *
tk_verifier_inspect_stream (TkVerifier *verifier, GInputStream *manifest, TkVerdict *best,
    GCancellable *cancellable, GError **error)
{
  return check (verifier, NULL, manifest, best, cancellable, error);
}

static TkReport *
excerpt (TkVerifier *self, gpointer source, gpointer manifest, TkPeriod period, GFile *target,
    gboolean replace, GCancellable *cancellable, GError **error)
{
  const TkCheckOptions options = { self->options.backend, self->options.evidence, TRUE };
  GError *failure = NULL;
  g_auto (TkCall) call;

  if (!tk_call_begin (&call, self, cancellable, error) || !tk_close_period (&period, error))
    return NULL;

  TkResult *result = tk_call_edit (&call, &options, source, manifest,
      &(TkEdit){ &(TkWish){ period, TK_ALL_TRACKS }, 1, TRUE }, target, replace, &failure);
  return tk_call_finish (&call, result, failure, error);
}

/**
 * tk_verifier_excerpt:
 * @manifest: (nullable): %NULL for the one beside @file
 * @end: -1 for the end of the recording
 * @target: a local file, which gets its manifest beside it
 * @replace: whether an earlier excerpt there is replaced; nothing else ever is
 *
 * Copies the segments from @start to @end so that they play, and checks the copy. If that is
 * modified, or lacks the verifier's evidence, the call fails and writes nothing.
 *
 * Returns: (transfer full): the report on the excerpt
 */
TkReport *
tk_verifier_excerpt (TkVerifier *verifier, GFile *file, GFile *manifest, gint64 start, gint64 end,
    GFile *target, gboolean replace, GCancellable *cancellable, GError **error)
{
  g_autoptr (GFile) chosen = manifest ? g_object_ref (manifest) : tk_manifest_beside (file, TRUE);

  return excerpt (
      verifier, file, chosen, (TkPeriod){ start, end }, target, replace, cancellable, error);
}

/**
 * tk_verifier_excerpt_stream:
 * Returns: (transfer full): as tk_verifier_excerpt() does, for two streams that can seek
 */
TkReport *
tk_verifier_excerpt_stream (TkVerifier *verifier, GInputStream *stream, GInputStream *manifest,
    gint64 start, gint64 end, GFile *target, gboolean replace, GCancellable *cancellable,
    GError **error)
{
  return excerpt (
      verifier, stream, manifest, (TkPeriod){ start, end }, target, replace, cancellable, error);
}

/**
 * tk_verifier_export:
 * @manifest: (nullable): one that covers frames; %NULL for the one beside @file
 * @time: in or before the run that is wanted; -1 for the longest run
 * @target: a local file that does not exist, and whose suffix chooses its container
 *
 * Writes a run of proved frames, and nothing else, to a new file, and checks that. It fails, and
 * writes nothing, if the manifest lacks the verifier's evidence or no frame is proved.
 *
 * Returns: (transfer full): the report on the new file, with the other runs among its spans
 */
TkReport *
tk_verifier_export (TkVerifier *verifier, GFile *file, GFile *manifest, gint64 time, GFile *target,
    GCancellable *cancellable, GError **error)
{
  const TkCheckOptions options = { verifier->options.backend, verifier->options.evidence, TRUE,
    tk_demux };
  g_autoptr (GFile) chosen = manifest ? g_object_ref (manifest) : tk_frames_manifest_beside (file);
  GError *failure = NULL;
  g_auto (TkCall) call;

  if (!tk_call_begin (&call, verifier, cancellable, error))
    return NULL;

  TkResult *result = tk_call_export (&call, &options, file, chosen, time, target, &failure);
  return tk_call_finish (&call, result, failure, error);
}

/**
 * tk_verifier_extract:
 * @target: a local file that does not exist, and gets its manifest beside it
 *
 * Writes @file as it was before its manifest was embedded, and that manifest.
 *
 * Returns: (transfer full): the report on the new files, whatever its verdict
 */
TkReport *
tk_verifier_extract (
    TkVerifier *verifier, GFile *file, GFile *target, GCancellable *cancellable, GError **error)
{
  GError *failure = NULL;
  g_auto (TkCall) call;

  if (!tk_call_begin (&call, verifier, cancellable, error))
    return NULL;

  TkResult *result = tk_call_extract (&call, file, target, &failure);
  return tk_call_finish (&call, result, failure, error);
}
