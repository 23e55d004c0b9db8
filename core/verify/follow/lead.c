#include "verify/follow/lead.h"

/* A stream that repeats itself seems fresh for one period. An encoder's period on a still picture
 * is two groups of pictures, which may be ten segments. */
#define FRESH_SEGMENTS 16

/* A stream with this many different frames does not stand still. */
#define MAX_PASSED 65536

void
tk_lead_clear (TkLead *lead)
{
  g_clear_pointer (&lead->passed, g_hash_table_unref);
  *lead = (TkLead){ 0 };
}

/* Returns whether they are new. */
static gboolean
remember (TkLead *lead, const guint8 *bytes)
{
  return g_hash_table_add (lead->passed, g_bytes_new (bytes, sizeof (TkMark)));
}

void
tk_lead_pass (TkLead *lead, const TkSegment *segment, const TkOutcome *outcome)
{
  if (lead->size == 0)
    return;
  if (!lead->passed)
    lead->passed =
        g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL);

  gboolean is_fresh = !segment->frame_list->frames && remember (lead, segment->digest.bytes);
  for (guint i = 0; i < segment->frame_list->count; i++)
    is_fresh |= remember (lead, tk_frame_list_get (segment->frame_list, i)->mark.bytes);

  lead->repeats |= !is_fresh;
  lead->fresh_segments = is_fresh ? lead->fresh_segments + (outcome->shows != FALSE) : 0;
  if (lead->fresh_segments == FRESH_SEGMENTS || g_hash_table_size (lead->passed) > MAX_PASSED)
    tk_lead_clear (lead);
}

gboolean
tk_lead_has_passed (const TkLead *lead, const TkMark *mark)
{
  g_autoptr (GBytes) key = lead->passed ? g_bytes_new_static (mark, sizeof *mark) : NULL;

  return key && g_hash_table_contains (lead->passed, key);
}
