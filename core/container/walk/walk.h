/* What the walks of all containers share: reading numbers from the file, and declaring tracks. */
#pragma once

#include "base/error.h"
#include "container/structure.h"

#define TK_WINDOW_SIZE 16384
#define TK_MAX_PEEK 1024

typedef struct {
  TkInput *input;
  guint64 size;
  TkStructure *structure;
  GError *failure; /* of the first read that failed */
  gboolean is_out_of_step;

  /* An MP4 has this many tables that are read side by side. */
  struct {
    TkRange range;
    guint8 bytes[TK_WINDOW_SIZE];
  } windows[8];
  guint latest, oldest;
} TkWalk;

void tk_walk_avi (TkWalk *walk);
void tk_walk_flv (TkWalk *walk);
void tk_walk_ivf (TkWalk *walk);
void tk_walk_matroska (TkWalk *walk);
void tk_walk_mp4 (TkWalk *walk);
void tk_walk_nut (TkWalk *walk);
void tk_walk_ogg (TkWalk *walk);
void tk_walk_ts (TkWalk *walk);
void tk_walk_wav (TkWalk *walk);

/* FALSE once a read has failed, or there are as many doubts as are kept. */
gboolean tk_walk_goes_on (const TkWalk *walk);
gboolean tk_walk_has_doubts (const TkWalk *walk);

#define tk_walk_doubt(walk, start, end, ...) \
  tk_structure_doubt ((walk)->structure, (TkRange){ start, (end) - (start) }, __VA_ARGS__)

/* Up to TK_MAX_PEEK bytes, valid until the next read. Those past the end of the file are zeros. */
const guint8 *tk_walk_peek (TkWalk *walk, guint64 offset, gsize size);

/* Unsigned numbers of up to eight bytes, in each byte order. */
guint64 tk_walk_big (TkWalk *walk, guint64 offset, gsize size);
guint64 tk_walk_little (TkWalk *walk, guint64 offset, gsize size);

gboolean tk_walk_has (TkWalk *walk, guint64 offset, const char *text);

/* Whether @text lies anywhere from @start to @end. A player that seeks without an index looks for
 * such a mark, and takes what follows for media, even inside padding. */
gboolean tk_walk_finds (TkWalk *walk, guint64 start, guint64 end, const char *text);

/* Where it first lies, or @end. */
guint64 tk_walk_find (TkWalk *walk, guint64 start, guint64 end, const char *text);

/* A track whose size is 0 so far. NULL, with a doubt, where the id is taken or there are too many.
 */
TkDeclaredTrack *tk_walk_add_track (TkWalk *walk, guint64 id, TkRange bytes, TkMedium medium);
TkDeclaredTrack *tk_walk_find_track (const TkWalk *walk, guint64 id);

/* Counts a packet. The entries of video are noted, as its container flags them. */
void tk_declared_track_add (
    TkDeclaredTrack *track, guint64 offset, guint64 size, gboolean is_entry);

/* For a container that is played in the order of its bytes. Call it for each packet of sound, and
 * each of video at which a player may start, with its @time in seconds. */
void tk_walk_keep_pace (TkWalk *walk, TkDeclaredTrack *track, double time, TkRange bytes);

/* The item of @array that starts with the guint64 @key, by which the array is sorted; or NULL. */
gpointer tk_sorted_find (const GArray *array, guint64 key);

/* The same for the last item whose key is @key or less. */
gpointer tk_sorted_find_before (const GArray *array, guint64 key);
