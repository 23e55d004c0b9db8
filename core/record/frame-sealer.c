#include "record/frame-sealer.h"

/* The earliest time of a file is among this many frames, in a file that can be played. */
#define FIRST_FRAMES 64

typedef struct {
  guint seen;
  TkPeriod first; /* of those frames */
  TkRecorder *recorder;

  TkSeal *seal;
  TkDigest *receipt;
  GError *failure; /* the recorder's */
} Sealing;

static gboolean
look_at (const TkFrames *frames, gpointer data)
{
  Sealing *sealing = data;

  tk_period_include (&sealing->first, frames->time);
  tk_frames_release (frames);
  return ++sealing->seen < FIRST_FRAMES;
}

static gboolean
record (const TkFrames *frames, gpointer data)
{
  Sealing *sealing = data;
  TkFrames moved = *frames;

  if (sealing->first.start == TK_NO_TIME || frames->time.start < sealing->first.start)
    moved.time = TK_NO_PERIOD;
  else
    moved.time = (TkPeriod){ frames->time.start - sealing->first.start,
      frames->time.end - sealing->first.start };
  return tk_recorder_write_frames (sealing->recorder, &moved);
}

static void
listen_to (const TkEvent *event, gpointer data)
{
  Sealing *sealing = data;

  if (event->type == TK_EVENT_SEAL) {
    *sealing->seal = *event->seal;
    *sealing->receipt = *event->receipt;
  } else if (event->type == TK_EVENT_ERROR) {
    sealing->failure = g_error_copy (event->error);
  }
}

static gboolean
refuse (const TkInput *input, const char *reason, GError **error)
{
  g_autofree char *name = g_filename_display_name (input->path);

  g_set_error (
      error, TK_ERROR, TK_ERROR_INVALID, "Cannot seal the frames of \"%s\": %s", name, reason);
  return FALSE;
}

gboolean
tk_seal_frames (const TkInput *input, TkDemuxFunction demux, const TkRecorderOptions *options,
    TkSeal *seal, TkDigest *receipt, GError **error)
{
  Sealing sealing = { .first = TK_NO_PERIOD, .seal = seal, .receipt = receipt };
  TkRecorderOptions own = *options;

  if (demux (input, NULL, &(TkFrameTaker){ look_at, &sealing }, error) == TK_DEMUXED_NOTHING)
    return refuse (input, "It is no container that can be read", error);
  if (*error || sealing.seen == 0)
    return !*error && refuse (input, "It has none", error);

  own.listener = (TkListener){ listen_to, &sealing };
  g_autoptr (TkRecorder) recorder = sealing.recorder = tk_recorder_new (&own, error);
  if (!recorder)
    return FALSE;

  tk_recorder_set_covers (recorder, TK_COVERS_FRAMES);
  const TkDemuxed demuxed = demux (input, NULL, &(TkFrameTaker){ record, &sealing }, error);
  tk_recorder_finish (recorder, demuxed != TK_DEMUXED_ALL);

  if (sealing.failure)
    g_propagate_error (*error ? NULL : error, sealing.failure);
  return !*error && (demuxed == TK_DEMUXED_ALL || refuse (input, "It is damaged", error));
}
