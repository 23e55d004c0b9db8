#include "container/walk/walk.h"

static const struct {
  const char *name;
  void (*walk) (TkWalk *walk);
} walkers[] = {
  { "avi", tk_walk_avi },
  { "flv", tk_walk_flv },
  { "ivf", tk_walk_ivf },
  { "matroska", tk_walk_matroska },
  { "mov", tk_walk_mp4 },
  { "mpegts", tk_walk_ts },
  { "nut", tk_walk_nut },
  { "ogg", tk_walk_ogg },
  { "wav", tk_walk_wav },
};

static void
free_track (gpointer data)
{
  TkDeclaredTrack *track = data;

  g_clear_pointer (&track->entries, g_array_unref);
  g_clear_pointer (&track->configs, g_array_unref);
  g_clear_pointer (&track->outside, g_array_unref);
  g_free (track);
}

static void
clear_doubt (gpointer doubt)
{
  g_free (((TkDoubt *) doubt)->cause);
}

/* A player may choose a track without packets in place of one with them, and subtitles can have all
 * of their text in their header. */
static void
check_empty_tracks (TkStructure *structure)
{
  guint of_medium[TK_MEDIUM_TITLES + 1] = { [TK_MEDIUM_OTHER] = 1 };

  for (guint i = 0; i < structure->tracks->len; i++)
    of_medium[((TkDeclaredTrack *) structure->tracks->pdata[i])->medium]++;
  for (guint i = 0; i < structure->tracks->len; i++) {
    const TkDeclaredTrack *track = structure->tracks->pdata[i];

    if (track->packets == 0 && of_medium[track->medium] > 1 && track->medium != TK_MEDIUM_TITLES)
      tk_structure_doubt (
          structure, track->bytes, "track %" G_GUINT64_FORMAT " has no packets", track->id);
  }
}

TkStructure *
tk_structure_read (TkInput *input, const char *container, GError **error)
{
  g_autoptr (TkStructure) structure = TK_NEW (TkStructure,
      g_ptr_array_new_with_free_func (free_track), FALSE, g_array_new (0, 0, sizeof (TkDoubt)));
  g_autofree TkWalk *walk = g_new0 (TkWalk, 1);
  gsize known = 0;

  g_array_set_clear_func (structure->doubts, clear_doubt);
  walk->input = input;
  walk->size = input->size;
  walk->structure = structure;
  while (known < G_N_ELEMENTS (walkers) && !g_str_has_prefix (container, walkers[known].name))
    known++;
  if (known < G_N_ELEMENTS (walkers))
    walkers[known].walk (walk);
  else
    tk_structure_doubt (structure, (TkRange){ 0, input->size }, "its structure is not known");

  if (structure->doubts->len == 0)
    check_empty_tracks (structure);
  if (!walk->failure)
    return g_steal_pointer (&structure);
  g_propagate_error (error, walk->failure);
  return NULL;
}

void
tk_structure_free (TkStructure *structure)
{
  if (!structure)
    return;
  g_ptr_array_unref (structure->tracks);
  g_array_unref (structure->doubts);
  g_free (structure);
}

void
tk_structure_doubt (TkStructure *structure, TkRange bytes, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  if (structure->doubts->len < TK_MAX_DOUBTS)
    g_array_append_vals (
        structure->doubts, &(TkDoubt){ bytes, g_strdup_vprintf (format, arguments) }, 1);
  va_end (arguments);
}

gboolean
tk_declared_track_has_entry (const TkDeclaredTrack *track, guint64 offset)
{
  return !track->entries || tk_sorted_find (track->entries, offset);
}
