#include "excerpt-plan.h"

#include "text.h"
#include "verify/report.h"
#include "verify/selection.h"

#include <string.h>

#define TS_PACKET_SIZE 188

/* How much an excerpt may take in unasked, to start at a keyframe. Encoders default to 250 frames.
 */
#define MAX_LEAD (10 * G_TIME_SPAN_SECOND)

static gboolean
has_at (const TkInput *input, guint64 offset, const char *bytes)
{
  const TkSource source = tk_input_source (input, offset, strlen (bytes));
  guint8 found[4];

  return tk_source_read (&source, 0, source.size, found) == 0 &&
      !memcmp (found, bytes, source.size);
}

/* M2TS has four bytes in front of each packet. */
static gboolean
is_ts (const TkInput *input)
{
  return (has_at (input, 0, "G") && has_at (input, TS_PACKET_SIZE, "G")) ||
      (has_at (input, 4, "G") && has_at (input, TS_PACKET_SIZE + 8, "G"));
}

/* Why the header and the segments from @start on would not play, or NULL. */
static const char *
find_obstacle (const TkInput *input, const TkExcerpt *excerpt, guint64 start)
{
  const gboolean is_mp4 = has_at (input, 4, "ftyp");

  if (is_ts (input))
    return NULL;
  if (is_mp4 && !has_at (input, start + 4, "moof"))
    return "This MP4 is not fragmented: its one index points into the whole file, so no piece of "
           "it plays. Record with matroskamux, mpegtsmux or mp4mux fragment-duration=1000";
  if (!is_mp4 && !has_at (input, 0, "\x1a\x45\xdf\xa3"))
    return "Only TS, Matroska and fragmented MP4 are known to play without the bytes in between, "
           "and an excerpt cannot be remuxed, since that would change the bytes that are proved";
  return excerpt->header == 0 && start > 0 ? "The container's header shares a segment with other "
                                             "picture or sound, as it does with segment-duration=0"
                                           : NULL;
}

static const char *
choose_segments (const GArray *list, TkPeriod period, gboolean is_stream, TkExcerpt *excerpt)
{
  const TkSegment *segments = (const TkSegment *) (gpointer) list->data;
  guint header = 0, first = list->len, last = 0;
  gboolean has_entries = FALSE;

  while (header < list->len && segments[header].time.start == TK_NO_TIME)
    header++;
  for (guint i = header; i < list->len; i++) {
    has_entries |= segments[i].entry;
    if (tk_period_overlaps (segments[i].time, period)) {
      first = MIN (first, i);
      last = i;
    }
  }
  if (header == list->len)
    return "Its manifest gives no times. That is so for one made by seal, and for an MP4 with "
           "faststart, whose one index points into the whole file";
  if (first == list->len)
    return "No segment lies in that time";

  first += tk_start_only_overhangs (segments, first, last, period);
  last -= tk_end_only_overhangs (segments, first, last, period);
  /* TS without any is sound alone, which starts anywhere. */
  while ((has_entries || !is_stream) && first > header && !segments[first].entry)
    first--;
  *excerpt = (TkExcerpt){ header, first, last };
  return NULL;
}

static gboolean
refuse (GError **error, const TkInput *input, const char *obstacle)
{
  g_set_error (error, TK_ERROR, TK_ERROR_INVALID, "Cannot make an excerpt of \"%s\": %s",
      input->path, obstacle);
  return FALSE;
}

gboolean
tk_excerpt_plan (const TkManifest *manifest, const TkInput *input, TkPeriod period,
    TkExcerpt *excerpt, GError **error)
{
  if (manifest->covers != TK_COVERS_FILE || manifest->is_excerpt)
    return refuse (error, input,
        manifest->is_excerpt ? "It is an excerpt itself"
                             : "Its manifest covers frames, so cut it at a keyframe with \"ffmpeg "
                               "-c copy\", and check that with \"verify --excerpt\"");

  const TkPeriod whole = tk_span_of_all (manifest).time;
  if (whole.start != TK_NO_TIME && !tk_period_overlaps (whole, period)) {
    g_autofree char *advice =
        g_strdup_printf ("No segment lies in that time; it runs from %s to %s",
            tk_text_time (whole.start).text, tk_text_time (whole.end).text);
    return refuse (error, input, advice);
  }

  const char *obstacle = choose_segments (manifest->segments, period, is_ts (input), excerpt);
  if (obstacle)
    return refuse (error, input, obstacle);

  const TkSegment *first = &g_array_index (manifest->segments, TkSegment, excerpt->first);
  obstacle = find_obstacle (input, excerpt, first->offset);
  if (obstacle)
    return refuse (error, input, obstacle);
  if (tk_period_overlaps (first->time, period) || period.start - first->time.start <= MAX_LEAD)
    return TRUE;

  g_autofree char *advice = g_strdup_printf ("It could start no later than at %s and still play; "
                                             "give that as --from, if all of it may be handed on",
      tk_text_time (first->time.start).text);
  return refuse (error, input, advice);
}
