#include "media/times.h"
#include "messages.h"

static GstStructure *
describe (const char *name, TkVerdict verdict, const TkFrameCounts *frames)
{
  /* clang-format off */
  return gst_structure_new (name,
      "verdict", G_TYPE_STRING, tk_verdict_get_name (verdict),
      "found", G_TYPE_UINT64, frames->found,
      "missing", G_TYPE_UINT64, frames->missing,
      "altered", G_TYPE_UINT64, frames->altered,
      "added", G_TYPE_UINT64, frames->added,
      "unlisted", G_TYPE_UINT64, frames->unlisted, NULL);
  /* clang-format on */
}

GstStructure *
gst_tree_keccak_describe_verdict (const TkWatchVerdict *verdict)
{
  GstStructure *fields = describe ("treekeccak-verdict", verdict->verdict, &verdict->frames);
  const TkSegment *segment = verdict->segment;

  gst_structure_set (fields, "track", G_TYPE_UINT64, (guint64) verdict->track, NULL);
  /* clang-format off */
  if (segment)
    gst_structure_set (fields,
        "index", G_TYPE_UINT64, segment->index,
        "start", G_TYPE_UINT64, gst_tree_keccak_clock_time (segment->time.start),
        "end", G_TYPE_UINT64, gst_tree_keccak_clock_time (segment->time.end), NULL);
  /* clang-format on */
  return fields;
}

GstStructure *
gst_tree_keccak_describe_summary (const TkWatchSummary *summary, gboolean is_trusted)
{
  GstStructure *fields = describe ("treekeccak-summary", summary->verdict, &summary->frames);

  /* clang-format off */
  gst_structure_set (fields,
      "segments", G_TYPE_UINT64, summary->segments,
      "intact-segments", G_TYPE_UINT64, summary->intact_segments,
      "faults", G_TYPE_UINT64, summary->faults,
      "trusted", G_TYPE_BOOLEAN, is_trusted && summary->recording && summary->faults == 0, NULL);
  /* clang-format on */
  if (summary->recording && g_uuid_string_is_valid (summary->recording))
    gst_structure_set (fields, "recording", G_TYPE_STRING, summary->recording, NULL);
  if (summary->sealed)
    gst_structure_set (fields, "top", G_TYPE_STRING, tk_digest_hex (&summary->top).text, NULL);
  return fields;
}

char *
gst_tree_keccak_word_verdict (const TkWatchVerdict *verdict)
{
  if (verdict->segment)
    return g_strdup_printf ("segment %" G_GUINT64_FORMAT " of track %u is %s",
        verdict->segment->index, verdict->track, tk_verdict_get_name (verdict->verdict));
  return g_strdup_printf ("track %u has frames %s", verdict->track,
      verdict->frames.added > 0 ? "after the sender's last" : "for which no record came");
}
