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
