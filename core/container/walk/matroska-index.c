/* What points into a Matroska file: its SeekHeads, its Cues, and the sizes of earlier Clusters. */
#include "container/walk/matroska.h"

#define CLUSTER_ID 0x1F43B675

/* Positions count from the content of the Segment, which is @levels above @element. */
static guint64
position_in (const TkElement *element, const char *name, guint levels)
{
  const guint64 position = tk_element_number (tk_element_find (element, name), 0);

  for (; levels > 0; levels--)
    element = element->parent;
  return element->content + MIN (position, TK_MAX_INTEGER);
}

void
tk_matroska_take_place (TkElement *element)
{
  TkMatroska *matroska = element->state;
  const TkElement *before = tk_element_find (element, "PrevSize");
  const guint64 back = tk_element_number (before, 0);
  const TkMatroskaPlace *previous = tk_sorted_find (matroska->places, element->start - back);

  /* In an excerpt, the first Cluster has lost the one before it. */
  if (back > 0 && matroska->clusters > 0)
    tk_element_check (before, previous && previous->id == CLUSTER_ID, "points to no Cluster");
  matroska->clusters += element->id == CLUSTER_ID;
  g_array_append_vals (matroska->places,
      &(TkMatroskaPlace){ element->start, element->id, matroska->first, matroska->last }, 1);
}

void
tk_matroska_take_seek (TkElement *seek)
{
  g_array_append_vals (((TkMatroska *) seek->state)->seeks,
      &(TkMatroskaPlace){ position_in (seek, "SeekPosition", 2),
          (guint32) tk_element_number (tk_element_find (seek, "SeekID"), 0) },
      1);
}

void
tk_matroska_take_cue (TkElement *positions)
{
  const TkElement *time = tk_element_find (positions->parent, "CueTime");

  if (tk_element_check (positions, time != NULL, "comes before its time"))
    g_array_append_vals (((TkMatroska *) positions->state)->cues,
        &(TkMatroskaPoint){ position_in (positions, "CueClusterPosition", 3),
            tk_element_number (tk_element_find (positions, "CueRelativePosition"), 0),
            tk_element_number (tk_element_find (positions, "CueTrack"), 0),
            (gint64) MIN (tk_element_number (time, 0), TK_MAX_INTEGER) },
        1);
}

/* The keyframe that @cue is for, or NULL. A player starts a time before 0 at 0, and matroskamux
 * may round a cue down. With a later one, FFmpeg would skip to the next keyframe. */
static const TkMatroskaPoint *
find_key (const TkMatroska *matroska, const TkMatroskaPoint *cue)
{
  const TkMatroskaPoint *first = (TkMatroskaPoint *) matroska->keys->data;
  const TkMatroskaPoint *last = tk_sorted_find (matroska->keys, cue->cluster);

  for (gssize i = last ? last - first : -1; i >= 0 && first[i].cluster == cue->cluster; i--)
    if (first[i].track == cue->track && (guint64) (MAX (first[i].time, 0) - cue->time) <= 1 &&
        (cue->offset == 0 || cue->offset == first[i].offset))
      return &first[i];
  return NULL;
}

/* A player that seeks to before the first cue starts at that one, so it must be the first keyframe.
 */
static gboolean
cues_are_true (const TkMatroska *matroska, const TkWalk *walk)
{
  gboolean has_start = matroska->keys->len == 0 || matroska->cues->len == 0;

  for (guint i = 0; i < matroska->cues->len; i++) {
    const TkMatroskaPoint *cue = &g_array_index (matroska->cues, TkMatroskaPoint, i);
    const TkMatroskaPlace *cluster = tk_sorted_find (matroska->places, cue->cluster);
    const TkDeclaredTrack *track = tk_walk_find_track (walk, cue->track);

    if (!track || !cluster || cluster->id != CLUSTER_ID)
      return FALSE;
    if (track->medium == TK_MEDIUM_VIDEO
            ? !find_key (matroska, cue)
            : cue->time + 1 < cluster->first || cue->time > MAX (cluster->last, 0))
      return FALSE;
    has_start = has_start ||
        (track->medium == TK_MEDIUM_VIDEO &&
            cue->cluster == g_array_index (matroska->keys, TkMatroskaPoint, 0).cluster);
  }
  return has_start;
}

static gboolean
cues_can_be_found (const TkMatroska *matroska, const TkElement *cues)
{
  gboolean is_found = !cues || matroska->keys->len == 0 ||
      cues->start < g_array_index (matroska->keys, TkMatroskaPoint, 0).cluster;

  for (guint i = 0; !is_found && i < matroska->seeks->len; i++)
    is_found = g_array_index (matroska->seeks, TkMatroskaPlace, i).start == cues->start;
  return is_found;
}

/* A player does not seek past the duration, and some stop there. matroskamux gives that of the
 * longest track, even if another ends later. */
static void
check_times (const TkMatroska *matroska, const TkElement *info)
{
  const TkElement *duration = tk_element_find (info, "Duration");
  const double length = tk_ebml_read_float (duration, 0);

  tk_element_check (info, length != 0 || matroska->cues->len == 0,
      "has no duration, so some players go to the wrong cue");
  if (length != 0)
    tk_element_check (duration,
        length + 1 >= (double) matroska->longest[TK_MEDIUM_VIDEO] &&
            length + TK_MATROSKA_SOUND_SLACK / matroska->tick >=
                (double) matroska->longest[TK_MEDIUM_SOUND],
        "ends the file before its last block");
}

void
tk_matroska_check_segment (TkElement *segment)
{
  const TkMatroska *matroska = segment->state;
  TkWalk *walk = segment->walk;

  if (tk_walk_has_doubts (walk))
    return;
  check_times (matroska, tk_element_find (segment, "Info"));
  if (!cues_are_true (matroska, walk))
    tk_element_doubt (
        tk_element_find (segment, "Cues"), "sends a player that seeks to the wrong place");

  if (!cues_can_be_found (matroska, tk_element_find (segment, "Cues")))
    tk_element_doubt (tk_element_find (segment, "Cues"), "is found by some players only");

  /* What lay past the end of a file that was cut short is simply not found. */
  TkElement stated = *segment;
  const gboolean is_whole =
      segment->syntax->read_head (&stated) && !stated.is_unsized && stated.end <= walk->size;
  for (guint i = 0; i < matroska->seeks->len && tk_walk_goes_on (walk); i++) {
    const TkMatroskaPlace *said = &g_array_index (matroska->seeks, TkMatroskaPlace, i);
    const TkMatroskaPlace *found = tk_sorted_find (matroska->places, said->start);

    if ((is_whole || said->start < walk->size) && (!found || found->id != said->id))
      tk_walk_doubt (walk, said->start, said->start + 1,
          "the element \"SeekHead\" points here, where the element that it names does not start");
  }
}
