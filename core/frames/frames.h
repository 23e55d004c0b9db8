/* Content in canonical form, on its way to a recorder or to a check. */
#pragma once

#include "base/period.h"
#include "base/source.h"
#include "frames/traits.h"

#define TK_MAX_TRACKS 256

/* One picture or unit, or a run of samples. */
typedef struct {
  const char *format;
  const TkSource *sources;
  guint count;
  TkPeriod time;
  gboolean entry;   /* a player can start here */
  gboolean picture; /* raw video: every frame in this format has this size, and is an entry */

  /* For samples, which are one contiguous source. The size is that for all channels. */
  guint sample_size;
  guint sample_rate;

  /* Optional; see tk_backend_append(). */
  GDestroyNotify release;
  gpointer data;

  guint track;
  gint64 length;        /* of coded sound in microseconds, as its own bytes give it; or 0 */
  gboolean undecodable; /* the parameter sets for it have not come */
  gboolean spare;       /* no picture depends on it, so muxers drop and repeat it */
  guint64 packet;       /* its number in a container's stream */
  gboolean leans;       /* a picture whose packet is decoded by way of earlier ones */

  /* How it is to be shown. */
  gint64 delay; /* from its decoding to its time; or below 0, a pre-skip that its time lacks */
  const char *orientation; /* NULL for upright */
  gboolean hidden;         /* as by an edit list */
  const TkTraits *traits;  /* of its track, as they are stated; valid only during the call */

  /* Whether it is an entry is what a container claims, and players that seek believe. It is not set
   * for a picture that muxers rightly flag either way. */
  gboolean entry_is_claimed;
} TkFrames;

typedef struct {
  /* Releases @frames, on failure too. Returns FALSE to stop, and keeps the reason to itself. */
  gboolean (*take) (const TkFrames *frames, gpointer data);
  gpointer data;
} TkFrameTaker;

/* Decides which of the records that ride in a video are those of the recording at hand. They are no
 * part of its stream. All zeros claims none. */
typedef struct {
  gboolean (*claims) (const char *text, gsize size, gpointer data);
  gpointer data;
} TkSieve;

static inline guint64
tk_frames_size (const TkFrames *frames)
{
  guint64 size = 0;

  for (guint i = 0; i < frames->count; i++)
    size += frames->sources[i].size;
  return size;
}

static inline void
tk_frames_release (const TkFrames *frames)
{
  if (frames->release)
    frames->release (frames->data);
}
