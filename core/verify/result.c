#include "verify/result.h"

#define MEANING(state, name, verdict, unsealed, sentence) \
  { name, TK_VERDICT_##verdict, TK_VERDICT_##unsealed, sentence },
const TkPartMeaning tk_part_meanings[] = { TK_PART_TABLE (MEANING) };

static void
clear_part (gpointer data)
{
  TkPartFinding *part = data;

  g_free (part->path);
  g_free (part->found);
}

TkResult *
tk_result_new (const char *path, const char *manifest_path)
{
  TkResult *result = g_new0 (TkResult, 1);

  result->path = g_strdup (path);
  result->manifest_path = g_strdup (manifest_path);
  result->verdict = result->content = TK_VERDICT_UNREADABLE;
  for (gsize group = 0; group < G_N_ELEMENTS (result->spans); group++)
    result->spans[group] = g_array_new (FALSE, FALSE, sizeof (TkSpan));
  result->parts = g_array_new (FALSE, TRUE, sizeof (TkPartFinding));
  g_array_set_clear_func (result->parts, clear_part);
  return result;
}

void
tk_result_free (TkResult *result)
{
  if (!result)
    return;
  g_free (result->path);
  g_free (result->manifest_path);
  g_clear_error (&result->error);
  tk_manifest_free (result->manifest);
  g_clear_pointer (&result->weighing, tk_weighing_free);
  for (gsize group = 0; group < G_N_ELEMENTS (result->spans); group++)
    g_array_unref (result->spans[group]);
  g_array_unref (result->parts);
  g_free (result->lacks_track);
  tk_remarks_clear (&result->notes);
  tk_clock_log_clear (&result->clock);
  g_clear_pointer (&result->causes, g_string_chunk_free);
  g_free (result);
}

gboolean
tk_part_is_passed_over (const TkPartFinding *part)
{
  return part->state == TK_PART_ROTATED || part->state == TK_PART_RETIRED ||
      (part->is_outside && part->verdict == TK_VERDICT_INTACT);
}

void
tk_result_add_span (TkResult *result, TkSpan span)
{
  g_array_append_val (result->spans[tk_span_meanings[span.kind].group], span);
}

void
tk_result_add_segment (TkResult *result, TkSpanKind kind, const TkSegment *segment)
{
  tk_spans_add_segment (result->spans[tk_span_meanings[kind].group], kind, segment);
}

const char *
tk_result_keep (TkResult *result, const char *cause)
{
  if (!result->causes)
    result->causes = g_string_chunk_new (1024);
  return g_string_chunk_insert (result->causes, cause);
}

const TkSpan *
tk_result_first (const TkResult *result, TkSpanGroup group)
{
  return result->spans[group]->len > 0 ? tk_span_at (result->spans[group], 0) : NULL;
}

gboolean
tk_result_has (const TkResult *result, TkSpanKind kind)
{
  const GArray *spans = result->spans[tk_span_meanings[kind].group];

  for (guint i = 0; i < spans->len; i++)
    if (tk_span_at (spans, i)->kind == kind)
      return TRUE;
  return FALSE;
}
