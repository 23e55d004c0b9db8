/* MP4 and QuickTime. */
#include "container/container.h"

/* H.264 and H.265 samples are NAL units, each behind its length. Sound never adds up like that. */
static gboolean
is_nal_units (const TkWrite *write)
{
  gsize at = 0;

  while (at + 4 < write->size && tk_read_big_endian (write->data + at, 4) > 0)
    at += 4 + tk_read_big_endian (write->data + at, 4);
  return at == write->size;
}

static TkRole
classify_boxes (TkMuxing *muxing, const TkWrite *write)
{
  if (tk_write_has_at (write, 4, "moof")) {
    /* Where samples came first, each moof follows its own, and the file ends up unfragmented. */
    muxing->fragmented |= !muxing->past_header;
    muxing->fragment_starts = muxing->fragmented;
    return muxing->fragmented ? TK_ROLE_LEAD_IN : TK_ROLE_OTHER;
  }
  if (write->size <= 16 &&
      (tk_write_has_at (write, 4, "mdat") || tk_write_has_at (write, 12, "mdat"))) {
    muxing->in_media_data = TRUE;
    return TK_ROLE_OTHER;
  }
  /* With faststart, the samples come at the end, in pieces and without times. */
  return muxing->in_media_data && !muxing->past_header ? TK_ROLE_MEDIA : TK_ROLE_OTHER;
}

static TkRole
classify (TkMuxing *muxing, TkWrite *write)
{
  if (write->time.start == TK_NO_TIME)
    return classify_boxes (muxing, write);

  const gboolean in_place = !muxing->fragmented || muxing->fragment_starts;
  const gboolean nal_units = is_nal_units (write);

  muxing->fragment_starts = FALSE;
  muxing->has_nal_units |= nal_units && write->is_delta;
  return in_place && !write->is_delta && (nal_units || !muxing->has_nal_units) ? TK_ROLE_ENTRY
                                                                               : TK_ROLE_MEDIA;
}

static gboolean
recognises (TkInput *input)
{
  return tk_input_has_at (input, 4, "ftyp", 4);
}

static const char *
find_obstacle (TkInput *input, guint64 start)
{
  return tk_input_has_at (input, start + 4, "moof", 4)
      ? NULL
      : "This MP4 is not fragmented: its one index points into the whole file, so no piece of "
        "it plays. Record with matroskamux, mpegtsmux or mp4mux fragment-duration=1000";
}

const TkContainer tk_container_mp4 = { { "quicktime", "x-m4a", "mj2" }, classify, recognises, FALSE,
  find_obstacle };

typedef struct {
  guint64 at, end;
} Boxes;

static gboolean
read_at (TkInput *input, guint64 at, guint64 end, guint8 *to, gsize size)
{
  return at + size <= end && tk_input_read (input, at, size, to, NULL);
}

/* Goes past the next of @boxes that has @type, and sets @content to what is in that. */
static gboolean
find_next (TkInput *input, Boxes *boxes, const char *type, Boxes *content)
{
  for (guint8 head[16]; read_at (input, boxes->at, boxes->end, head, 8);) {
    const gboolean is_large = tk_read_big_endian (head, 4) == 1;
    const guint64 room = boxes->end - boxes->at, head_size = is_large ? 16 : 8;

    if (is_large && !read_at (input, boxes->at, boxes->end, head, 16))
      break;

    const guint64 said = is_large ? tk_read_big_endian (head + 8, 8) : tk_read_big_endian (head, 4);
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
read_speed (TkInput *input, Boxes list, gint32 speed)
{
  guint8 head[8], edit[20];

  if (!read_at (input, list.at, list.end, head, sizeof head))
    return speed;

  const gsize width = head[0] == 1 ? 8 : 4, size = 2 * width + 4;
  for (guint64 i = 0; i < tk_read_big_endian (head + 4, 4) &&
       read_at (input, list.at + sizeof head + i * size, list.end, edit, size);
       i++) {
    const gint64 own = (gint32) tk_read_big_endian (edit + 2 * width, 4);

    if (tk_read_big_endian (edit + width, 4) != G_MAXUINT32 &&
        ABS (own - TK_NORMAL_SPEED) > ABS ((gint64) speed - TK_NORMAL_SPEED))
      speed = (gint32) own;
  }
  return speed;
}

gint32
tk_mp4_find_speed (TkInput *input, guint number)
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
