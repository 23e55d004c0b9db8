/* What the line of a segment says of its frames: their format, and each one's mark, time and flags.
 * The digest proves a whole segment. This finds the frames again, and places what happened to them.
 */
#pragma once

#include "manifest/fields.h"

/* It keeps a line and its signature within one datagram. */
#define TK_MAX_LISTED_FRAMES 1800
#define TK_MAX_ORIENTATION_LENGTH 63

typedef struct {
  guint8 bytes[16];
} TkMark;

enum {
  TK_FRAME_ENTRY = 1 << 0,
  TK_FRAME_HIDDEN = 1 << 1,
};

typedef struct {
  TkMark mark;
  gint64 time : 56;
  guint64 flags : 8;
} TkListedFrame;

struct _TkRoster {
  char *format;
  char *orientation; /* or NULL */
  gint64 delay;
  guint64 anchor; /* of samples */

  GArray *frames; /* of TkListedFrame; NULL for samples, and where the line does not list them */
  gboolean has_marks;
};

/* @orientation may be NULL. */
TkRoster *tk_roster_new (const char *format, const char *orientation);
TkRoster *tk_roster_ref (TkRoster *roster);
void tk_roster_unref (TkRoster *roster);

/* @mark may be NULL, and the roster then has no marks at all. */
void tk_roster_add (TkRoster *roster, const TkMark *mark, gint64 time, guint flags);

static inline const TkListedFrame *
tk_roster_frame (const TkRoster *roster, guint number)
{
  return &g_array_index (roster->frames, TkListedFrame, number);
}

/* Whether a player can start at that frame, as it can at any sample. */
static inline gboolean
tk_roster_is_entry (const TkRoster *roster, guint number)
{
  return !roster->frames || (tk_roster_frame (roster, number)->flags & TK_FRAME_ENTRY);
}

gboolean tk_roster_is_of_samples (const TkRoster *roster);
gboolean tk_roster_is_of_sound (const TkRoster *roster);

/* Whether it says enough to find its frames among others. */
gboolean tk_roster_can_be_followed (const TkRoster *roster);

/* From the line of @segment, whose other fields have been read. */
TkRoster *tk_roster_read (TkFields *fields, const TkSegment *segment);

/* Adds all but the format to that line. Fails without memory. */
gboolean tk_roster_write (const TkSegment *segment, json_t *line);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkRoster, tk_roster_unref)
