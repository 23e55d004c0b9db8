#include "frames.h"

#include "manifest/tracks.h"

#include <string.h>

void
gst_tree_keccak_frames_clear (GstTreeKeccakFrames *frames)
{
  tk_canon_free (frames->canon);
  memset (frames, 0, sizeof *frames);
}

gboolean
gst_tree_keccak_caps_are_frames (const GstCaps *caps)
{
  static const char *const containers[] = { "mj2", "mpegts", "ogg", "quicktime", "webm", "x-aiff",
    "x-au", "x-caf", "x-flv", "x-ivf", "x-m4a", "x-matroska", "x-matroska-3d", "x-ms-asf",
    "x-msvideo", "x-rf64", "x-wav", NULL };
  const GstStructure *structure = gst_caps_get_structure (caps, 0);
  const char *name = gst_structure_get_name (structure);
  gboolean multiplexed = FALSE;

  gst_structure_get_boolean (structure, "systemstream", &multiplexed);
  return (g_str_has_prefix (name, "video/") || g_str_has_prefix (name, "audio/") ||
             g_str_has_prefix (name, "image/")) &&
      !multiplexed && !g_strv_contains (containers, strchr (name, '/') + 1);
}

static gboolean
append_codec_data (GString *format, GstBuffer *codec_data, GError **error)
{
  g_autoptr (TkShake) shake = tk_shake_new ();
  g_autofree gpointer bytes = NULL;
  TkDigest digest;
  gsize size;

  gst_buffer_extract_dup (codec_data, 0, gst_buffer_get_size (codec_data), &bytes, &size);
  tk_shake_update (shake, bytes, size);
  if (!tk_shake_finish (shake, &digest, error))
    return FALSE;
  g_string_append_printf (format, " codec_data=%s", tk_digest_hex (&digest).text);
  return TRUE;
}

/* These fields decide what the same buffers show, so they are covered too. */
static gboolean
name_opaque (GstTreeKeccakFrames *frames, const GstStructure *caps, GError **error)
{
  static const char *const numbers[] = { "width", "height", "rate", "channels" };
  g_autoptr (GString) format = g_string_new (NULL);
  g_autoptr (GstBuffer) codec_data = NULL;
  const char *layout = gst_structure_get_string (caps, "format");
  int number;

  g_string_printf (format, "opaque %s", gst_structure_get_name (caps));
  if (layout)
    g_string_append_printf (format, " format=%s", layout);
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    if (gst_structure_get_int (caps, numbers[i], &number))
      g_string_append_printf (format, " %s=%d", numbers[i], number);
  if (gst_structure_get (caps, "codec_data", GST_TYPE_BUFFER, &codec_data, NULL) && codec_data &&
      !append_codec_data (format, codec_data, error))
    return FALSE;

  if (!tk_format_is_legal (format->str)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "The caps have a name or a format that is too long, or not ASCII");
    return FALSE;
  }
  frames->kind = GST_TREE_KECCAK_OPAQUE;
  g_strlcpy (frames->format, format->str, sizeof frames->format);
  return TRUE;
}

gboolean
gst_tree_keccak_frames_set_caps (GstTreeKeccakFrames *frames, const GstCaps *caps, GError **error)
{
  const char *name = gst_structure_get_name (gst_caps_get_structure (caps, 0));
  const GstVideoInfo *video = &frames->video.info;
  const GstAudioInfo *audio = &frames->audio;

  if (g_str_equal (name, "video/x-raw")) {
    if (!gst_tree_keccak_video_layout_from_caps (&frames->video, caps, error))
      return FALSE;
    frames->kind = GST_TREE_KECCAK_VIDEO;
    g_snprintf (frames->format, sizeof frames->format, "video/raw %s %dx%d",
        GST_VIDEO_INFO_NAME (video), video->width, video->height);
  } else if (g_str_equal (name, "audio/x-raw")) {
    if (!gst_audio_info_from_caps (&frames->audio, caps) || !GST_AUDIO_INFO_IS_VALID (audio)) {
      g_set_error (
          error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, "The audio caps are incomplete");
      return FALSE;
    }
    frames->kind = GST_TREE_KECCAK_PCM;
    g_snprintf (frames->format, sizeof frames->format, "audio/raw %s %d %d",
        GST_AUDIO_INFO_NAME (audio), audio->rate, audio->channels);
  } else {
    if (!frames->canon)
      frames->canon = tk_canon_new ();
    if (!gst_tree_keccak_coding_configure (frames->canon, gst_caps_get_structure (caps, 0)))
      return name_opaque (frames, gst_caps_get_structure (caps, 0), error);
    frames->kind = GST_TREE_KECCAK_CODED;
  }
  return TRUE;
}

static gboolean
fail_to_read (GError **error)
{
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "A buffer cannot be read, or does not hold what its caps say; raw data from a file or a pipe "
      "needs rawvideoparse or rawaudioparse first");
  return FALSE;
}

static gboolean
write_video (const GstTreeKeccakFrames *frames, GstBuffer *buffer, TkFrames frame,
    TkRecorder *recorder, GError **error)
{
  const gboolean on_gpu = tk_recorder_backend (recorder)->device >= 0;
  TkSource planes[GST_VIDEO_MAX_PLANES];

  frame.data = gst_tree_keccak_picture_open (&frames->video, buffer, on_gpu, planes, &frame.count);
  if (!frame.data)
    return fail_to_read (error);

  frame.release = gst_tree_keccak_picture_close;
  frame.sources = planes;
  frame.entry = frame.uniform = TRUE;
  return tk_recorder_write_frames (recorder, &frame);
}

static guint8 *
interleave (const GstAudioBuffer *sound)
{
  const gsize width = (gsize) GST_AUDIO_BUFFER_SAMPLE_STRIDE (sound);
  guint8 *samples = g_try_malloc_n (sound->n_samples, (gsize) GST_AUDIO_BUFFER_BPF (sound));
  guint8 *to = samples;

  for (gsize i = 0; samples && i < sound->n_samples; i++)
    for (int channel = 0; channel < sound->n_planes; channel++, to += width)
      memcpy (to, (const guint8 *) sound->planes[channel] + i * width, width);
  return samples;
}

/* gst_audio_buffer_map() takes a mismatch for a programming error, and would drop a partial sample
 * without a word. */
static gboolean
holds_whole_samples (const GstAudioInfo *info, GstBuffer *buffer)
{
  const GstAudioMeta *meta = gst_buffer_get_audio_meta (buffer);

  if (meta)
    return meta->info.layout == info->layout && meta->info.channels == info->channels &&
        meta->info.finfo == info->finfo && meta->info.rate == info->rate;
  return info->layout == GST_AUDIO_LAYOUT_INTERLEAVED &&
      gst_buffer_get_size (buffer) % (gsize) info->bpf == 0;
}

static gboolean
write_pcm (const GstTreeKeccakFrames *frames, GstBuffer *buffer, TkFrames samples,
    TkRecorder *recorder, GError **error)
{
  GstAudioBuffer sound;

  if (!holds_whole_samples (&frames->audio, buffer) ||
      !gst_audio_buffer_map (&sound, &frames->audio, buffer, GST_MAP_READ))
    return fail_to_read (error);

  const gboolean planar = sound.n_planes > 1;
  g_autofree guint8 *interleaved = planar ? interleave (&sound) : NULL;
  const TkSource source = tk_source_memory (
      planar ? interleaved : sound.planes[0], sound.n_samples * (gsize) frames->audio.bpf);

  samples.sources = &source;
  samples.count = 1;
  samples.sample_size = (guint) frames->audio.bpf;
  samples.sample_rate = (guint) frames->audio.rate;

  const gboolean ok = source.size == 0 ||
      (source.data ? tk_recorder_write_frames (recorder, &samples) : fail_to_read (error));
  gst_audio_buffer_unmap (&sound);
  return ok;
}

typedef struct {
  TkRecorder *recorder;
  TkFrames frame; /* for the packet's next unit */
} Packet;

static gboolean
write_unit (const TkUnit *unit, gpointer data)
{
  Packet *packet = data;
  const TkSource parts[] = { tk_source_memory (unit->prefix, sizeof unit->prefix),
    tk_source_memory (unit->data, unit->size) };
  TkFrames frame = packet->frame;

  frame.format = unit->format;
  frame.sources = parts;
  frame.count = G_N_ELEMENTS (parts);
  packet->frame.entry = FALSE;
  return tk_recorder_write_frames (packet->recorder, &frame);
}

static gboolean
write_packet (const GstTreeKeccakFrames *frames, GstBuffer *buffer, TkFrames frame,
    TkRecorder *recorder, GError **error)
{
  const gboolean is_coded = frames->kind == GST_TREE_KECCAK_CODED;
  Packet packet = { recorder, frame };
  GstMapInfo map;

  if (is_coded && gst_tree_keccak_coding_is_header (buffer))
    return TRUE;
  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return fail_to_read (error);

  packet.frame.entry = !GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT);
  const TkUnit whole = tk_unit_new (frame.format, map.data, map.size);
  const gboolean ok = is_coded
      ? tk_canon_split (frames->canon, map.data, map.size, write_unit, &packet, error)
      : write_unit (&whole, &packet);

  gst_buffer_unmap (buffer, &map);
  return ok;
}

gboolean
gst_tree_keccak_frames_write (const GstTreeKeccakFrames *frames, GstBuffer *buffer, TkPeriod time,
    TkRecorder *recorder, GError **error)
{
  const TkFrames common = { .format = *frames->format ? frames->format : "opaque unknown",
    .time = time };

  if (frames->kind == GST_TREE_KECCAK_VIDEO)
    return write_video (frames, buffer, common, recorder, error);
  if (frames->kind == GST_TREE_KECCAK_PCM)
    return write_pcm (frames, buffer, common, recorder, error);
  return write_packet (frames, buffer, common, recorder, error);
}
