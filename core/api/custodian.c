/**
 * TkCustodian:
 *
 * Cuts spans or tracks out of copies of recordings, and deletes parts of sets. It signs a notice of
 * each such act with its key. That signature vouches for the notice alone, and for no content.
 */
#include "api/private.h"

#define MEMBER(name) G_STRUCT_OFFSET (TkCustodian, name)

struct _TkCustodian {
  TkProcessor parent;
  TkKeySource source;
  gboolean replace, dry_run;
  TkKey *key;
};

G_DEFINE_TYPE (TkCustodian, tk_custodian, TK_TYPE_PROCESSOR)

static void
tk_custodian_constructed (GObject *object)
{
  TkCustodian *self = TK_CUSTODIAN (object);

  G_OBJECT_CLASS (tk_custodian_parent_class)->constructed (object);
  if (self->source.key)
    self->key = tk_key_load (&self->source, &self->parent.failure);
  else
    tk_fail (&self->parent.failure, TK_ERROR_INVALID, "There is no key to sign the notice with");
}

static void
tk_custodian_finalize (GObject *object)
{
  tk_key_source_clear (&TK_CUSTODIAN (object)->source);
  tk_key_unref (TK_CUSTODIAN (object)->key);
  G_OBJECT_CLASS (tk_custodian_parent_class)->finalize (object);
}

static void
tk_custodian_class_init (TkCustodianClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = tk_property_set;
  object_class->get_property = tk_property_get;
  object_class->constructed = tk_custodian_constructed;
  object_class->finalize = tk_custodian_finalize;
  tk_install_key (object_class, MEMBER (source));
  g_object_class_install_property (object_class, MEMBER (replace),
      g_param_spec_boolean (
          "replace", NULL, "Replace an earlier excerpt or redacted copy", FALSE, TK_SETTING));
  g_object_class_install_property (object_class, MEMBER (dry_run),
      g_param_spec_boolean (
          "dry-run", NULL, "Only tell which parts would be retired", FALSE, TK_SETTING));
}

static void
tk_custodian_init (TkCustodian *self)
{
}

static gboolean
check_reason (const char *reason, GError **error)
{
  const char *fault = tk_text_find_fault (reason);

  return !fault || tk_fail (error, TK_ERROR_INVALID, "A reason %s", fault);
}

static gboolean
check_wishes (TkWish *wishes, gsize count, GError **error)
{
  if (count < 1 || count > TK_MAX_CUTS)
    return tk_fail (error, TK_ERROR_INVALID, "This takes 1 to %d spans or tracks", TK_MAX_CUTS);
  for (TkWish *wish = wishes; wish < wishes + count; wish++)
    if (!check_reason (wish->reason, error) || !tk_close_period (&wish->period, error))
      return FALSE;
  return TRUE;
}

static TkReport *
edit (TkCustodian *self, GFile *file, GFile *manifest, GArray *wishes, gboolean keeps,
    GFile *target, GCancellable *cancellable, GError **error)
{
  const TkCheckOptions options = { self->parent.backend, .takes_excerpts = TRUE,
    .demux = tk_demux };
  TkWish *all = (TkWish *) (gpointer) wishes->data;
  g_autoptr (GFile) chosen = manifest ? g_object_ref (manifest) : tk_manifest_beside (file, TRUE);
  GError *failure = NULL;
  g_auto (TkCall) call;

  if (!tk_call_begin (&call, self, cancellable, error) || !check_wishes (all, wishes->len, error))
    return NULL;

  TkResult *result = tk_call_edit (&call, &options, file, chosen,
      &(TkEdit){ all, wishes->len, keeps, self->key }, target, self->replace, &failure);
  return tk_call_finish (&call, result, failure, error);
}

static GArray *
list_spans (const gint64 *times, gsize count, const char *reason)
{
  GArray *wishes = g_array_new (FALSE, FALSE, sizeof (TkWish));

  for (gsize i = 0; i + 1 < count; i += 2)
    g_array_append_vals (wishes, &(TkWish){ { times[i], times[i + 1] }, TK_ALL_TRACKS, reason }, 1);
  return wishes;
}

/**
 * tk_custodian_excerpt:
 * @manifest: (nullable): %NULL for the one beside @file
 * @times: (array length=count): the start and the end of each span to keep; an end may be -1
 * @reason: why the rest is left out
 * @target: a local file, which gets its manifest beside it
 *
 * Returns: (transfer full): the report on the new file, which has been checked
 */
TkReport *
tk_custodian_excerpt (TkCustodian *custodian, GFile *file, GFile *manifest, const gint64 *times,
    gsize count, const char *reason, GFile *target, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (count % 2 == 0, NULL);

  g_autoptr (GArray) wishes = list_spans (times, count, reason);
  return edit (custodian, file, manifest, wishes, TRUE, target, cancellable, error);
}

/**
 * tk_custodian_redact:
 * @manifest: (nullable): %NULL for the one beside @file
 * @times: (array length=time_count) (nullable): the start and the end of each span to cut out; an
 *   end may be -1
 * @tracks: (array length=track_count) (nullable): those to cut out, by a manifest of frames
 * @reasons: (array zero-terminated=1): one for each span and then each track, or one for all
 * @target: a local file, which gets its manifest beside it
 *
 * Returns: (transfer full): the report on the new file, which has been checked
 */
TkReport *
tk_custodian_redact (TkCustodian *custodian, GFile *file, GFile *manifest, const gint64 *times,
    gsize time_count, const guint *tracks, gsize track_count, const char *const *reasons,
    GFile *target, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (time_count % 2 == 0 && reasons, NULL);

  g_autoptr (GArray) wishes = list_spans (times, time_count, NULL);
  const guint given = g_strv_length ((GStrv) reasons);

  for (gsize i = 0; i < track_count; i++)
    g_array_append_vals (wishes, &(TkWish){ { 0, -1 }, (int) MIN (tracks[i], G_MAXINT) }, 1);
  if (given != 1 && given != wishes->len) {
    tk_fail (error, TK_ERROR_INVALID,
        "There are %u reasons for %u cuts; give one for each, or one for all", given, wishes->len);
    return NULL;
  }
  for (guint i = 0; i < wishes->len; i++)
    g_array_index (wishes, TkWish, i).reason = reasons[given == 1 ? 0 : i];
  return edit (custodian, file, manifest, wishes, FALSE, target, cancellable, error);
}

/**
 * tk_custodian_retire:
 * @set: the manifest of a set, which is a local file
 * @last: %G_MAXUINT64 for the last part that there is
 * @before: in microseconds since 1970: only parts that had ended by then; or -1 for all
 * @func: (scope call): hears of each part that was deleted, or that was due and had to stay
 *
 * Deletes those of the parts from @first to @last that are as they were sealed, once a notice of
 * that is durable in @set. After a crash, the same call deletes what is left of them.
 *
 * Returns: whether all were gone through, deleted or not
 */
gboolean
tk_custodian_retire (TkCustodian *custodian, GFile *set, guint64 first, guint64 last, gint64 before,
    const char *reason, GCancellable *cancellable, TkRetireFunc func, gpointer data, GError **error)
{
  const TkRetirement order = { first, last, before, reason, custodian->key, custodian->dry_run,
    func, data };
  GError *failure = NULL;
  g_auto (TkCall) call;

  if (!tk_call_begin (&call, custodian, cancellable, error) || !check_reason (reason, error))
    return FALSE;

  const gboolean ok = tk_call_retire (&call, set, &order, &failure);
  tk_call_finish (&call, NULL, failure, error);
  return ok;
}
