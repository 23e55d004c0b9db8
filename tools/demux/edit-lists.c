#include "edit-lists.h"

#include <libavutil/intreadwrite.h>
#include <string.h>

typedef struct {
  guint64 at, end;
} Boxes;

static gboolean
read_at (const TkInput *input, guint64 at, guint64 end, guint8 *to, gsize size)
{
  const TkSource file = tk_input_source (input, 0, input->size);

  return at + size <= end && tk_source_read (&file, at, size, to) == 0;
}

/* Goes past the next of @boxes that has @type, and sets @content to what is in that. */
static gboolean
find_next (const TkInput *input, Boxes *boxes, const char *type, Boxes *content)
{
  for (guint8 head[16]; read_at (input, boxes->at, boxes->end, head, 8);) {
    const gboolean is_large = AV_RB32 (head) == 1;
    const guint64 room = boxes->end - boxes->at, head_size = is_large ? 16 : 8;

    if (is_large && !read_at (input, boxes->at, boxes->end, head, 16))
      break;

    const guint64 said = is_large ? AV_RB64 (head + 8) : AV_RB32 (head);
    const guint64 size = said < head_size ? room : MIN (said, room);
    *content = (Boxes){ boxes->at + head_size, boxes->at + size };
    boxes->at += size;
    if (memcmp (head + 4, type, 4) == 0)
      return TRUE;
  }
  return FALSE;
}

/* An edit is its length, its start in the track or -1 for a pause, and its speed. */
static gint32
read_speed (const TkInput *input, Boxes list, gint32 speed)
{
  guint8 head[8], edit[20];

  if (!read_at (input, list.at, list.end, head, sizeof head))
    return speed;

  const gsize width = head[0] == 1 ? 8 : 4, size = 2 * width + 4;
  for (guint64 i = 0; i < AV_RB32 (head + 4) &&
       read_at (input, list.at + sizeof head + i * size, list.end, edit, size);
       i++) {
    const gint64 own = (gint32) AV_RB32 (edit + 2 * width);

    if (AV_RB32 (edit + width) != G_MAXUINT32 &&
        ABS (own - TK_NORMAL_SPEED) > ABS ((gint64) speed - TK_NORMAL_SPEED))
      speed = (gint32) own;
  }
  return speed;
}

gint32
tk_edit_lists_find_speed (const TkInput *input, guint number)
{
  Boxes file = { 0, input->size }, movie, track = { 0 }, edits, list;
  gint32 speed = TK_NORMAL_SPEED;

  if (!find_next (input, &file, "moov", &movie))
    return speed;
  for (guint i = 0; i <= number; i++)
    if (!find_next (input, &movie, "trak", &track))
      return speed;
  while (find_next (input, &track, "edts", &edits))
    while (find_next (input, &edits, "elst", &list))
      speed = read_speed (input, list, speed);
  return speed;
}
