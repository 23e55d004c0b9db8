/* The segments of a recording that covers frames, summed up track by track as they go by. */
#pragma once

#include "hash/source.h"
#include "manifest/records.h"

#define TK_MAX_TRACKS 256
#define TK_MAX_FORMAT_LENGTH 255
#define TK_RAW_VIDEO "video/raw "
#define TK_RAW_SOUND "audio/raw "

typedef struct _TkTracks TkTracks;

TkTracks *tk_tracks_new (void);
void tk_tracks_free (TkTracks *tracks);

void tk_tracks_add (TkTracks *tracks, const TkSegment *segment);

/* Where the next segment of @track starts. */
guint64 tk_tracks_offset (const TkTracks *tracks, guint track);

/* The tracks that have segments. */
guint tk_tracks_count (const TkTracks *tracks);

/* Call it once, after the last segment. */
gboolean tk_tracks_top (TkTracks *tracks, TkDigest *top, GError **error);

gboolean tk_format_is_legal (const char *format);
gboolean tk_format_is_of_sound (const char *format);

void tk_format_name_picture (
    char format[TK_MAX_FORMAT_LENGTH + 1], const char *layout, int width, int height);
void tk_format_name_samples (
    char format[TK_MAX_FORMAT_LENGTH + 1], const char *layout, int rate, int channels);

/* What is hashed after a segment's frames. */
typedef struct {
  guint8 bytes[TK_MAX_FORMAT_LENGTH + 4];
} TkTrailer;

/* The source points into @trailer. */
TkSource tk_trailer_fill (TkTrailer *trailer, const char *format);
