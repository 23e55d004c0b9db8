/* The frame list of a segment: the format of its frames, and each one's mark, time and flags. The
 * digest proves a whole segment. The list finds single frames again, to say which of them differ.
 */
#pragma once

#include "frames/frames.h"

/* It keeps a line and its signature within one datagram. */
#define TK_MAX_LISTED_FRAMES 1800
#define TK_MAX_ORIENTATION_LENGTH 63

typedef struct {
  guint8 bytes[16];
} TkMark;

enum {
  TK_FRAME_ENTRY = 1 << 0,
  TK_FRAME_HIDDEN = 1 << 1,
  TK_FRAME_SPARE = 1 << 2, /* a line lists this one apart */
};

typedef struct {
  TkMark mark;
  gint64 time : 56;
  guint64 flags : 8;
} TkListedFrame;

/* It is counted with g_atomic_rc_box_acquire(). */
typedef struct {
  char *format;
  char *orientation; /* or NULL */
  TkTraits *traits;  /* or NULL, where the line does not list them */
  gint64 delay;
  guint64 anchor; /* of samples */

  /* NULL for samples, and where the line does not list them. They are most of a manifest's memory,
   * so they get no room to spare, as they would in a GArray. */
  TkListedFrame *frames;
  guint count;
  gboolean has_marks;
} TkFrameList;

/* @orientation may be NULL. */
TkFrameList *tk_frame_list_new (const char *format, const char *orientation);

void tk_frame_list_unref (TkFrameList *list);

/* @mark may be NULL, and the list then has no marks at all. */
void tk_frame_list_add (TkFrameList *list, const TkMark *mark, gint64 time, guint flags);

static inline const TkListedFrame *
tk_frame_list_get (const TkFrameList *list, guint number)
{
  return &list->frames[number];
}

/* Whether a player can start at that frame, as it can at any sample. */
static inline gboolean
tk_frame_list_is_entry (const TkFrameList *list, guint number)
{
  return !list->frames || (tk_frame_list_get (list, number)->flags & TK_FRAME_ENTRY);
}

gboolean tk_frame_list_is_of_samples (const TkFrameList *list);
gboolean tk_frame_list_is_of_sound (const TkFrameList *list);

/* Whether it is of subtitles, data or a cover picture, which many containers cannot hold. */
gboolean tk_frame_list_is_aside (const TkFrameList *list);

/* Whether it says enough to find its frames among others. */
gboolean tk_frame_list_can_be_followed (const TkFrameList *list);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkFrameList, tk_frame_list_unref)
