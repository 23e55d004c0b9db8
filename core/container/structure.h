/* What a container's own structure says, read without FFmpeg.
 *
 * FFmpeg is one reader among many, and a forger can build a file that others read in another way.
 * So the structure is held to a list of what is allowed, on which all players agree. Whatever is
 * doubled, ambiguous or unknown where it could bear on playing becomes a doubt.
 */
#pragma once

#include "base/input.h"

/* A walk ends at this many doubts. */
#define TK_MAX_DOUBTS 20

#define TK_NORMAL_SPEED 0x10000
#define TK_UNKNOWN_SIZE G_MAXUINT64

typedef struct {
  TkRange bytes;
  char *cause; /* such as: the box "edts" is there twice */
} TkDoubt;

typedef enum {
  TK_MEDIUM_OTHER, /* subtitles or data */
  TK_MEDIUM_VIDEO,
  TK_MEDIUM_SOUND,
  TK_MEDIUM_TITLES, /* of chapters, which no player shows as a track */
} TkMedium;

/* From the packet at @offset on, a track has the codec configuration in @bytes of the file. */
typedef struct {
  guint64 offset;
  TkRange bytes;
} TkConfigChange;

typedef struct {
  guint64 id;
  TkRange bytes; /* that declare it */
  TkMedium medium;
  const char *codecs; /* FFmpeg's names for what it may hold, with commas; or NULL for any */
  gint32 speed;       /* that its edit list gives it, which FFmpeg does not read */
  gint64 head_start;  /* by which FFmpeg shows it sooner than its edit list says, in microseconds */
  gboolean has_fields; /* FFmpeg misses that it is interlaced, unless their order is given too */

  guint64 packets;
  guint64 size;    /* of their payload, or TK_UNKNOWN_SIZE */
  guint64 padding; /* the bytes at its end that FFmpeg may leave out: the last packets of sound */
  guint64 hidden;  /* the packets that an edit list leaves out */
  gboolean has_time;
  double time; /* that the walk has reached in it, in seconds */

  /* The offsets of the packets at which the container says that a player can start, in order, as
   * guint64. NULL where it says that of all packets, or does not say. */
  GArray *entries;
  GArray *configs; /* of TkConfigChange; NULL where there is just one */

  /* Of TkRange, in order; or NULL. The packets before and after its edit, not all of which FFmpeg
   * gives. */
  GArray *outside;
} TkDeclaredTrack;

typedef struct {
  GPtrArray *tracks;    /* of TkDeclaredTrack, in the order in which they are declared */
  gboolean goes_by_ids; /* their ids are FFmpeg's too, and their order may not be */
  GArray *doubts;       /* of TkDoubt */
  const char *excess;   /* what it has past a limit, so that FFmpeg must not read it; or NULL */
} TkStructure;

/* @container is FFmpeg's name for it. Fails only where the input cannot be read. */
TkStructure *tk_structure_read (TkInput *input, const char *container, GError **error);
void tk_structure_free (TkStructure *structure);

void tk_structure_doubt (TkStructure *structure, TkRange bytes, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* Whether the container says that a player can start with the packet at @offset. */
gboolean tk_declared_track_has_entry (const TkDeclaredTrack *track, guint64 offset);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkStructure, tk_structure_free)
