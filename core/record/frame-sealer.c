/* Seals the frames of a container by playing them to a recorder. */
#include "container/demuxer.h"
#include "record/sealer.h"

/* The earliest time of a file is among this many frames, in a file that can be played. */
#define FIRST_FRAMES 64

typedef struct {
  guint seen;
  TkPeriod first; /* of those frames */
  TkRecorder *recorder;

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
pass_on (const TkFrames *frames, gpointer data)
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
listen_to (const TkEvent *event, gpointer sealing)
{
  if (event->type == TK_EVENT_ERROR)
    ((Sealing *) sealing)->failure = g_error_copy (event->error);
}

static gboolean
refuse (TkInput *input, const char *reason, GError **error)
{
  return !*error &&
      tk_fail_to (error, TK_ERROR_INVALID, "seal the frames of", input->path, "%s", reason);
}

gboolean
tk_seal_frames (TkInput *input, TkRecorderOptions options, GError **error)
{
  Sealing sealing = { .first = TK_NO_PERIOD };
  TkShape shape;

  if (tk_demux (&(TkDemuxJob){ input, { look_at, &sealing } }, error) == TK_DEMUXED_NOTHING)
    return refuse (input, "It is no container that can be read", error);
  if (*error || sealing.seen == 0)
    return refuse (input, "It has none", error);

  options.source.size = input->size;
  if (!tk_shape_parse (&shape, options.tree, error) ||
      !tk_hash_input (input, &shape, options.backend, &options.source.digest, error))
    return FALSE;

  options.listener = (TkListener){ listen_to, &sealing };
  g_autoptr (TkRecorder) recorder = sealing.recorder = tk_recorder_new (&options, error);
  if (!recorder)
    return FALSE;

  tk_recorder_set_covers (recorder, TK_COVERS_FRAMES);
  const TkDemuxed demuxed = tk_demux (&(TkDemuxJob){ input, { pass_on, &sealing } }, error);
  tk_recorder_finish (recorder, demuxed != TK_DEMUXED_ALL);

  if (sealing.failure)
    g_propagate_error (*error ? NULL : error, sealing.failure);
  return demuxed == TK_DEMUXED_ALL ? !*error : refuse (input, "It is damaged", error);
}
