/**
 * TkReport:
 *
 * What was found of one recording or set.
 */
#include "report/report.h"
#include "api/private.h"

struct _TkReport {
  GObject parent;
  TkResult *result;
  TkHex top, receipt; /* empty where there is none */
};

/* A copy may outlive its report, so it has its cause behind it in the same block. */
static TkSpan *
copy_span (const TkSpan *span)
{
  const gsize size = span->cause ? strlen (span->cause) + 1 : 0;
  TkSpan *copy = g_malloc (sizeof *span + size);

  *copy = *span;
  if (span->cause)
    copy->cause = memcpy (copy + 1, span->cause, size);
  return copy;
}

G_DEFINE_BOXED_TYPE (TkSpan, tk_span, copy_span, (GBoxedFreeFunc) g_free)
G_DEFINE_BOXED_TYPE (TkSigner, tk_signer, g_atomic_rc_box_acquire, tk_signer_unref)
G_DEFINE_TYPE (TkReport, tk_report, G_TYPE_OBJECT)

static void
tk_report_finalize (GObject *object)
{
  tk_result_free (TK_REPORT (object)->result);
  G_OBJECT_CLASS (tk_report_parent_class)->finalize (object);
}

static void
tk_report_class_init (TkReportClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = tk_report_finalize;
}

/* A binding can make one by itself, which is then unreadable. */
static void
tk_report_init (TkReport *self)
{
  self->result = tk_result_new ("", NULL);
}

TkReport *
tk_report_new (TkResult *result)
{
  TkReport *self = g_object_new (TK_TYPE_REPORT, NULL);
  const TkManifest *manifest =
      result->manifest && !result->manifest->refusal ? result->manifest : NULL;

  tk_result_free (self->result);
  self->result = result;
  if (manifest && manifest->sealed)
    self->top = tk_digest_hex (&manifest->seal.top);
  if (manifest && manifest->end.claims > 0)
    self->receipt = tk_digest_hex (&manifest->receipt);
  return self;
}

/**
 * tk_report_get_verdict:
 * Returns: the verdict, which is never intact where only a manifest was read
 */
TkVerdict
tk_report_get_verdict (TkReport *report)
{
  return tk_verdict_worse (report->result->verdict,
      tk_result_is_inspection (report->result) ? TK_VERDICT_INCOMPLETE : TK_VERDICT_INTACT);
}

/**
 * tk_report_get_path:
 * Returns: (type filename): the path or URI of what was checked, or "-" for a stream
 */
const char *
tk_report_get_path (TkReport *report)
{
  return report->result->path;
}

/**
 * tk_report_get_error:
 * Returns: (nullable): what kept the check, or a part of it, from being made
 */
const GError *
tk_report_get_error (TkReport *report)
{
  return report->result->error;
}

/**
 * tk_report_get_top:
 * Returns: (nullable): the top hash in hex, if the manifest has a seal
 */
const char *
tk_report_get_top (TkReport *report)
{
  return *report->top.text ? report->top.text : NULL;
}

/**
 * tk_report_get_receipt:
 * Returns: (nullable): the hash in hex that pins all that the manifest claims
 */
const char *
tk_report_get_receipt (TkReport *report)
{
  return *report->receipt.text ? report->receipt.text : NULL;
}

/**
 * tk_report_get_field:
 *
 * A forger can write any field. Where one must be genuine, require it of the verifier.
 *
 * Returns: (nullable): its value as it was sealed, or %NULL where it is absent or withheld
 */
const char *
tk_report_get_field (TkReport *report, const char *name)
{
  const TkManifest *manifest = report->result->manifest;
  const TkValue *field = manifest ? tk_manifest_find_field (manifest, name) : NULL;

  return field ? field->text : NULL;
}

/**
 * tk_report_is_part:
 * Returns: whether it was made in the audit of a set, whose own report follows
 */
gboolean
tk_report_is_part (TkReport *report)
{
  return report->result->within_set;
}

static void
add_listed (GPtrArray *spans, const TkManifest *manifest)
{
  const GArray *segments = manifest->segments;

  for (guint first = 0, end = 1; first < segments->len; end++) {
    if (end < segments->len &&
        tk_manifest_holds (manifest, end) == tk_manifest_holds (manifest, first) &&
        (tk_segment_at (segments, end)->time.start == TK_NO_TIME) ==
            (tk_segment_at (segments, first)->time.start == TK_NO_TIME))
      continue;

    TkSpan span = tk_span_of_segments (manifest, first, end);
    span.kind = tk_manifest_holds (manifest, first) ? TK_SPAN_LISTED
        : manifest->cuts                            ? TK_SPAN_REDACTED
                                                    : TK_SPAN_OMITTED;
    g_ptr_array_add (spans, copy_span (&span));
    first = end;
  }
}

/**
 * tk_report_list_spans:
 * Returns: (transfer container) (element-type TkSpan):
 */
GPtrArray *
tk_report_list_spans (TkReport *report, TkSpanGroup group)
{
  GPtrArray *spans = g_ptr_array_new_with_free_func (g_free);

  if (group == TK_SPANS_LISTED && report->result->manifest)
    add_listed (spans, report->result->manifest);
  for (guint i = 0; group <= TK_SPANS_OTHER_RUNS && i < report->result->spans[group]->len; i++)
    g_ptr_array_add (spans, copy_span (tk_span_at (report->result->spans[group], i)));
  return spans;
}

/**
 * tk_report_list_signers:
 * Returns: (transfer container) (element-type TkSigner): all keys with a valid signature
 */
GPtrArray *
tk_report_list_signers (TkReport *report)
{
  const TkWeighing *weighing = report->result->weighing;
  GPtrArray *signers = g_ptr_array_new_with_free_func ((GDestroyNotify) tk_signer_unref);

  for (guint i = 0; weighing && i < weighing->signers->len; i++)
    g_ptr_array_add (signers, g_atomic_rc_box_acquire (weighing->signers->pdata[i]));
  return signers;
}

/**
 * tk_report_foreach_part:
 * @func: (scope call): gets each part of a set, in order
 */
void
tk_report_foreach_part (TkReport *report, TkPartFunc func, gpointer data)
{
  for (guint i = 0; i < report->result->parts->len; i++) {
    const TkPartFinding *part = &g_array_index (report->result->parts, TkPartFinding, i);
    const gboolean has_verdict = !tk_part_is_passed_over (part);

    func (part->index, has_verdict, has_verdict ? part->verdict : TK_VERDICT_INCOMPLETE, data);
  }
}

/**
 * tk_report_foreach_fact:
 * @func: (scope call): gets each sentence on @topic; their wording may change between releases
 */
void
tk_report_foreach_fact (TkReport *report, TkTopic topic, TkFactFunc func, gpointer data)
{
  g_return_if_fail (topic <= TK_TOPIC_CONTEXT);
  tk_facts_tell (report->result, topic, func, data);
}

/**
 * tk_report_summarize:
 * Returns: one line for people, to follow the verdict; empty where the error says it all
 */
char *
tk_report_summarize (TkReport *report)
{
  g_autofree char *summary = tk_word_summary (report->result);

  return tk_escape (summary);
}

/**
 * tk_report_to_json:
 * Returns: the line that the command prints, without its end
 */
char *
tk_report_to_json (TkReport *report)
{
  return tk_result_to_json (report->result);
}

/**
 * tk_span_get_kind:
 * Returns: its name as in the JSON, such as "differs"
 */
const char *
tk_span_get_kind (const TkSpan *span)
{
  return tk_span_meanings[span->kind].name;
}

/**
 * tk_span_get_time:
 * @start: (out):
 * @end: (out):
 *
 * Returns: whether it has a time; a container's header, for one, has none
 */
gboolean
tk_span_get_time (const TkSpan *span, gint64 *start, gint64 *end)
{
  *start = span->time.start;
  *end = span->time.end;
  return span->time.start != TK_NO_TIME;
}

/**
 * tk_span_get_bytes:
 * @offset: (out): in the recording, or in the stream of its track if it has one
 * @size: (out):
 */
void
tk_span_get_bytes (const TkSpan *span, guint64 *offset, guint64 *size)
{
  *offset = span->bytes.offset;
  *size = span->bytes.size;
}

/**
 * tk_span_get_track:
 * Returns: its track, or for an added track its stream in the file; -1 where it is not of one
 */
int
tk_span_get_track (const TkSpan *span)
{
  return span->has_track ? span->track : -1;
}

char *
tk_span_describe (const TkSpan *span)
{
  return tk_word_span (span);
}

/**
 * tk_signer_get_fingerprint:
 * Returns: the SHA-256 of the public key, in hex
 */
const char *
tk_signer_get_fingerprint (const TkSigner *signer)
{
  return signer->fingerprint.text;
}

/**
 * tk_signer_get_trusted_name:
 * Returns: (nullable): the subject or file under which the key is trusted, or %NULL where it is not
 */
const char *
tk_signer_get_trusted_name (const TkSigner *signer)
{
  return signer->name;
}
