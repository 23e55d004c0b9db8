/* In MPEG-TS, a carrier is a run of null packets. M2TS has a time before each packet. */
#include "container/carrier/forms.h"

#include <string.h>

#define HEADER_SIZE 4
#define TIME_SIZE 4
#define ROOM 184

static gboolean
has_no_times (TkInput *recording)
{
  return tk_input_has_at (recording, 0, "G", 1) &&
      tk_input_has_at (recording, HEADER_SIZE + ROOM, "G", 1);
}

static const char *
wrap (TkInput *recording, const GByteArray *payload, TkWrapping *wrapping)
{
  static const guint8 null_header[HEADER_SIZE] = { 0x47, 0x1F, 0xFF, 0x10 };
  const guint time_size = has_no_times (recording) ? 0 : TIME_SIZE;
  const guint step = time_size + HEADER_SIZE + ROOM;
  guint8 packet[TIME_SIZE + HEADER_SIZE + ROOM], *room = packet + time_size + HEADER_SIZE;

  if (recording->size % step != 0 ||
      !tk_input_read (recording, recording->size - step, time_size, packet, NULL))
    return "The transport stream ends within a packet, so players would take the manifest for its "
           "rest";

  memcpy (packet + time_size, null_header, HEADER_SIZE);
  memset (room, 0xFF, ROOM);
  for (guint done = 0, size = (payload->len - 1) % ROOM + 1; done < payload->len;
       done += size, size = ROOM) {
    memcpy (room + ROOM - size, payload->data + done, size);
    g_byte_array_append (wrapping->tail, packet, step);
  }
  return NULL;
}

const TkCarrierForm tk_carrier_ts = { "m2t", &tk_container_ts, { HEADER_SIZE, ROOM }, has_no_times,
  wrap };
const TkCarrierForm tk_carrier_m2ts = { "mts", &tk_container_ts, { TIME_SIZE + HEADER_SIZE, ROOM },
  .wrap = wrap };
