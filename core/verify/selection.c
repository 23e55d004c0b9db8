#include "verify/selection.h"

#include <inttypes.h>

gboolean
tk_check_options_want (const TkCheckOptions *options, const TkSegment *segment)
{
  if (options->indices &&
      (segment->index < options->indices[0] || segment->index > options->indices[1]))
    return FALSE;
  return !options->period || tk_period_overlaps (segment->time, *options->period);
}

gboolean
tk_check_options_pass_end (const TkCheckOptions *options, const TkManifest *manifest)
{
  const TkPeriod *period = options->period;

  if (options->indices && options->indices[1] != TK_NO_SEGMENT)
    return FALSE;
  if (!period)
    return TRUE;

  const TkPeriod time = tk_manifest_time (manifest);
  return time.start == TK_NO_TIME || (tk_period_overlaps (time, *period) && period->end > time.end);
}

/* An excerpt must pass for the span that it was made for. */
static void
excuse_overhangs (const TkManifest *manifest, TkPeriod period, guint *first, guint *end)
{
  const TkSegment *segments = tk_segment_at (manifest->segments, 0);

  if (!tk_manifest_holds (manifest, *first))
    *first += tk_start_only_overhangs (segments, *first, *end - 1, period);
  if (!tk_manifest_holds (manifest, *end - 1))
    *end -= tk_end_only_overhangs (segments, *first, *end - 1, period);
}

guint8 *
tk_select_segments (const TkCheckOptions *options, const TkManifest *manifest, GError **error)
{
  const GArray *segments = manifest->segments;
  g_autofree guint8 *states =
      memset (g_malloc (segments->len + 1), TK_SEGMENT_SKIPPED, segments->len);
  const TkPeriod time = tk_manifest_time (manifest);
  guint first = segments->len, end = 0;
  guint64 listed = 0;

  for (guint i = 0; i < segments->len; i++) {
    const TkSegment *segment = tk_segment_at (segments, i);

    if (tk_check_options_want (options, segment)) {
      first = MIN (first, i);
      end = i + 1;
    }

    listed = MAX (listed, segment->index + 1);
  }

  if (options->period && end > 0)
    excuse_overhangs (manifest, *options->period, &first, &end);
  /* A part without times may hold any. */
  if (options->period && options->may_miss && time.start == TK_NO_TIME) {
    first = 0;
    end = segments->len;
  }
  /* Those in between are taken too, with a time or without, so that the part is one stretch. */
  for (guint i = first; i < end; i++)
    if (!options->takes_excerpts || manifest->cuts || options->period || options->indices ||
        tk_manifest_holds (manifest, i))
      states[i] = TK_SEGMENT_WANTED;

  const guint64 *indices = options->indices;
  const guint64 highest = !indices ? 0 : indices[indices[1] != TK_NO_SEGMENT];
  if (indices && highest >= listed)
    tk_fail (error, TK_ERROR_INVALID,
        "There is no segment %" PRIu64 "; the manifest lists %" PRIu64 ", counted from 0", highest,
        listed);
  else if (options->period && time.start == TK_NO_TIME && !options->may_miss)
    tk_fail (error, TK_ERROR_INVALID,
        "The manifest gives no times, so a part of it can be chosen by segments only");
  else if (options->period && end == 0 && !options->may_miss)
    tk_fail (error, TK_ERROR_INVALID,
        "No segment lies in the span that was asked for; the manifest runs from %" PRId64
        " to %" PRId64 " s",
        time.start / G_USEC_PER_SEC, (time.end + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC);
  else if (indices && end == 0)
    tk_fail (error, TK_ERROR_INVALID, "The manifest lists none of those segments");
  else
    return g_steal_pointer (&states);
  return NULL;
}
