/* The walk of MP4 and QuickTime. mp4-boxes.c has the tables, and the other files what takes each
 * box.
 */
#pragma once

#include "container/walk/elements.h"
#include "frames/frames.h"

/* Times are in the track's own ticks. They are bounded, so that sums of a few cannot overflow. */
#define TK_MP4_MAX_TIME ((gint64) 1 << 60)

typedef struct {
  TkDeclaredTrack *declared;
  gint64 scale;
  gboolean is_enabled;
  gboolean has_edits;
  guint64 length;          /* as its mdhd says */
  const TkElement *header; /* its tkhd, while its descriptions are read */
  guint descriptions;
  GArray *configs;               /* of TkRange, one for each description */
  guint64 description;           /* that of the latest sample */
  guint64 run_size, run_samples; /* where QuickTime counts sound in samples: the bytes of so many */

  /* What its edit list shows, and how long that waits first. */
  gint64 shown_from, shown_until, pause;
  guint64 before_edit, before_end; /* how many samples are shown before each of those */

  gint64 time;        /* at which the next sample is decoded */
  gint64 first, last; /* the earliest and the latest at which one is shown */
  gint64 first_shown; /* the earliest within the edit */
  guint64 end;        /* of the latest sample in the file */
  guint64 last_size;

  GArray *fragments; /* of TkMp4Fragment */
} TkMp4Track;

typedef struct {
  guint64 offset;     /* of its moof */
  gint64 decoded;     /* when its first sample is */
  gint64 first, last; /* when that is shown, and the latest at which any is */
} TkMp4Fragment;

typedef struct {
  TkMp4Track tracks[TK_MAX_TRACKS];
  guint count;
  guint64 chapter_track;
  guint64 samples;  /* that are listed one by one */
  GArray *media;    /* of TkRange: the content of each mdat */
  GArray *starts;   /* of guint64: where each box starts that may lead a fragment */
  GArray *indexes;  /* of TkElement: the sidx and tfra boxes, which are checked at the end */
  GArray *defaults; /* of TkElement: the trex boxes */

  gboolean is_fragmented;
  guint64 traf, base; /* where the latest traf starts, and what its offsets count from */
  guint64 data_end;   /* of the latest run */
} TkMp4;

/* In mp4-tracks.c. */
void tk_mp4_take_track (TkElement *trak);
void tk_mp4_check_movie (TkElement *file);
TkMp4Track *tk_mp4_find_track (const TkElement *box, guint64 id);

/* The field of a full box that is @at bytes in, or in its version 1 has twice the size at @at_1. */
guint64 tk_mp4_wide_field (const TkElement *box, guint at, guint at_1);

/* Whether @box has room for @count entries of @size bytes from @at on. Else that is a doubt. */
gboolean tk_mp4_has_room (const TkElement *box, guint64 at, guint64 count, guint64 size);

/* In mp4-descriptions.c. */
void tk_mp4_read_descriptions (TkMp4Track *track, TkElement *stsd, const TkElement *tkhd);

/* In mp4-samples.c. */
void tk_mp4_read_samples (TkMp4Track *track, const TkElement *stbl);

/* FFmpeg takes memory for each of the @count samples that @box lists, be they there or not. */
gboolean tk_mp4_count_samples (const TkElement *box, guint64 count);

/* Notes that the next samples lie in @bytes, and have the description @number. */
gboolean tk_mp4_add_chunk (TkMp4Track *track, const TkElement *box, TkRange bytes, guint64 number);
void tk_mp4_add_sample (TkMp4Track *track, guint64 offset, guint64 size, gboolean is_entry);

/* Notes @count samples of @duration, each of which is shown @delay after it is decoded. */
gboolean tk_mp4_add_times (
    TkMp4Track *track, const TkElement *box, guint64 count, guint64 duration, gint32 delay);
void tk_mp4_check_group (TkElement *group);

/* In mp4-fragments.c. */
void tk_mp4_take_defaults (TkElement *trex);
void tk_mp4_take_run (TkElement *trun);
void tk_mp4_take_index (TkElement *index);
void tk_mp4_check_indexes (const TkElement *file);
