#include "manifest/notice.h"

/* Enough to hold a few segments of each track. */
#define NEIGHBOURS ((guint64) 4 * TK_MAX_TRACKS)

static void
clear_cut (gpointer cut)
{
  g_free (((TkCut *) cut)->reason);
  g_array_unref (((TkCut *) cut)->runs);
}

GArray *
tk_cuts_new (void)
{
  GArray *cuts = g_array_new (FALSE, FALSE, sizeof (TkCut));

  g_array_set_clear_func (cuts, clear_cut);
  return cuts;
}

TkCut *
tk_cuts_add (GArray *cuts, const char *reason)
{
  const TkCut cut = { g_strdup (reason), g_array_new (FALSE, FALSE, sizeof (TkSegmentRun)) };

  return &g_array_index (g_array_append_val (cuts, cut), TkCut, cuts->len - 1);
}

static gboolean
takes (TkSegmentRun run, const TkSegment *segment)
{
  return run.track == TK_ALL_TRACKS || run.track == segment->track;
}

TkPeriod
tk_segment_run_time (TkSegmentRun run, const GArray *segments)
{
  TkPeriod time = TK_NO_PERIOD;

  for (guint64 i = run.first; i <= run.last; i++)
    if (takes (run, tk_segment_at (segments, i)))
      tk_period_include (&time, tk_segment_at (segments, i)->time);

  for (guint64 i = run.first - MIN (run.first, NEIGHBOURS);
       time.start != TK_NO_TIME && i < MIN (run.last + NEIGHBOURS, segments->len); i++) {
    const TkSegment *kept = tk_segment_at (segments, i);

    if (kept->is_cut || !takes (run, kept) || kept->time.start == TK_NO_TIME)
      continue;
    if (i < run.first)
      time.start = CLAMP (kept->time.end, time.start, time.end);
    else
      time.end = CLAMP (kept->time.start, time.start, time.end);
  }
  return time;
}

/* Returns whether @run takes any. */
static gboolean
mark_run (TkSegmentRun run, const GArray *segments, guint8 *is_cut)
{
  gboolean takes_any = FALSE;

  for (guint64 i = run.first; i <= run.last && run.last < segments->len; i++)
    if (takes (run, tk_segment_at (segments, i)))
      takes_any = is_cut[i] = TRUE;
  return takes_any;
}

gboolean
tk_cuts_apply (const GArray *cuts, GArray *segments)
{
  g_autofree guint8 *is_cut = g_malloc0 (segments->len + 1);

  for (guint i = 0; i < cuts->len; i++) {
    const TkCut *cut = &g_array_index (cuts, TkCut, i);

    for (guint run = 0; run < cut->runs->len; run++)
      if (!mark_run (g_array_index (cut->runs, TkSegmentRun, run), segments, is_cut))
        return FALSE;
  }

  const guint header = tk_segments_count_header (segments);
  if (memchr (is_cut, TRUE, header) || !memchr (is_cut + header, FALSE, segments->len - header))
    return FALSE;
  for (guint i = 0; i < segments->len; i++)
    tk_segment_at (segments, i)->is_cut = is_cut[i];
  return TRUE;
}

void
tk_notice_clear (TkNotice *notice)
{
  g_clear_pointer (&notice->time, g_free);
  g_clear_pointer (&notice->cuts, g_array_unref);
  g_clear_pointer (&notice->parts, g_array_unref);
  g_clear_pointer (&notice->reason, g_free);
  g_clear_pointer (&notice->key, g_free);
}
