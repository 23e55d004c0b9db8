#include "frames.h"

#include "times.h"

void
gst_tree_keccak_frames_clear (GstTreeKeccakFrames *frames)
{
  tk_canon_free (frames->canon);
  tk_headers_clear (&frames->headers);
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

/* G.711 has a byte for each sample, and muxers cut it into packets as they like. */
static gboolean
take_as_samples (GstTreeKeccakFrames *frames, const GstStructure *caps)
{
  const gboolean is_alaw = gst_structure_has_name (caps, "audio/x-alaw");
  int rate = 0, channels = 0;

  gst_structure_get (caps, "rate", G_TYPE_INT, &rate, "channels", G_TYPE_INT, &channels, NULL);
  if ((!is_alaw && !gst_structure_has_name (caps, "audio/x-mulaw")) || rate < 1 || channels < 1 ||
      channels > 2)
    return FALSE;
  gst_audio_info_set_format (&frames->audio, GST_AUDIO_FORMAT_U8, rate, channels, NULL);
  frames->kind = GST_TREE_KECCAK_PCM;
  tk_format_name_samples (frames->format, is_alaw ? "ALAW" : "MULAW", rate, channels);
  return TRUE;
}

gboolean
gst_tree_keccak_frames_set_caps (GstTreeKeccakFrames *frames, const GstCaps *caps, GError **error)
{
  const char *name = gst_structure_get_name (gst_caps_get_structure (caps, 0));
  const GstVideoInfo *video = &frames->video.info;
  const GstAudioInfo *audio = &frames->audio;

  frames->is_sound = g_str_has_prefix (name, "audio/");
  gst_tree_keccak_traits_from_caps (&frames->traits, gst_caps_get_structure (caps, 0));
  if (g_str_equal (name, "video/x-raw")) {
    if (!gst_tree_keccak_video_layout_from_caps (&frames->video, caps, error))
      return FALSE;
    frames->kind = GST_TREE_KECCAK_VIDEO;
    tk_format_name_picture (
        frames->format, GST_VIDEO_INFO_NAME (video), video->width, video->height);
  } else if (g_str_equal (name, "audio/x-raw")) {
    if (!gst_audio_info_from_caps (&frames->audio, caps) || !GST_AUDIO_INFO_IS_VALID (audio)) {
      g_set_error (
          error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, "The audio caps are incomplete");
      return FALSE;
    }
    frames->kind = GST_TREE_KECCAK_PCM;
    tk_format_name_samples (
        frames->format, GST_AUDIO_INFO_NAME (audio), audio->rate, audio->channels);
  } else if (!take_as_samples (frames, gst_caps_get_structure (caps, 0))) {
    TkCoding coding = { .is_lenient = !frames->has_first_forms, .sieve = frames->sieve };
    g_autoptr (GBytes) config =
        gst_tree_keccak_coding_read (gst_caps_get_structure (caps, 0), &coding);

    if (!config)
      return gst_tree_keccak_opaque_configure (frames, gst_caps_get_structure (caps, 0), error);
    if (!frames->canon)
      frames->canon = tk_canon_new ();
    tk_canon_configure (frames->canon, &coding);
    frames->kind = GST_TREE_KECCAK_CODED;
  }
  return TRUE;
}

void
gst_tree_keccak_frames_take_tags (GstTreeKeccakFrames *frames, const GstTagList *tags)
{
  const char *name;

  if (gst_tag_list_peek_string_index (tags, GST_TAG_IMAGE_ORIENTATION, 0, &name) &&
      tk_format_is_legal (name))
    g_strlcpy (frames->orientation, g_str_equal (name, "rotate-0") ? "" : name,
        sizeof frames->orientation);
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
give_video (const GstTreeKeccakFrames *frames, GstBuffer *buffer, TkFrames frame,
    const TkBackend *gpu, const TkFrameTaker *taker, GError **error)
{
  TkSource planes[GST_VIDEO_MAX_PLANES];

  frame.data = gst_tree_keccak_picture_open (&frames->video, buffer, gpu, planes, &frame.count);
  if (!frame.data)
    return fail_to_read (error);

  frame.release = gst_tree_keccak_picture_close;
  frame.sources = planes;
  frame.entry = frame.picture = TRUE;
  return taker->take (&frame, taker->data);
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
give_pcm (const GstTreeKeccakFrames *frames, GstBuffer *buffer, TkFrames samples,
    const TkFrameTaker *taker, GError **error)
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
      (source.data ? taker->take (&samples, taker->data) : fail_to_read (error));
  gst_audio_buffer_unmap (&sound);
  return ok;
}

static gboolean
give_packet (GstTreeKeccakFrames *frames, GstBuffer *buffer, TkFrames packet,
    const TkFrameTaker *taker, GError **error)
{
  const gboolean is_coded = frames->kind == GST_TREE_KECCAK_CODED;
  GstMapInfo map;

  if (is_coded ? gst_tree_keccak_coding_is_header (buffer)
               : frames->repeats_headers && GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_HEADER))
    return TRUE;
  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return fail_to_read (error);

  packet.entry = !GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT);
  packet.delay = gst_tree_keccak_buffer_delay (buffer);
  const gboolean ok = is_coded
      ? tk_canon_split (frames->canon, map.data, map.size, &packet, taker, error)
      : gst_tree_keccak_opaque_give (frames, map.data, map.size, &packet, taker, error);

  gst_buffer_unmap (buffer, &map);
  return ok;
}

gboolean
gst_tree_keccak_frames_give (GstTreeKeccakFrames *frames, GstBuffer *buffer,
    const GstSegment *segment, const TkBackend *gpu, const TkFrameTaker *taker, GError **error)
{
  const TkFrames common = {
    .format = *frames->format ? frames->format : "opaque unknown",
    .time = gst_tree_keccak_buffer_period (buffer, segment, TK_NO_TIME),
    .track = frames->track,
    .traits = &frames->traits,
    .orientation = *frames->orientation && !frames->is_sound ? frames->orientation : NULL,
  };

  if (gst_buffer_get_size (buffer) == 0)
    return TRUE;
  if (frames->kind == GST_TREE_KECCAK_VIDEO)
    return give_video (frames, buffer, common, gpu, taker, error);
  if (frames->kind == GST_TREE_KECCAK_PCM)
    return give_pcm (frames, buffer, common, taker, error);
  return give_packet (frames, buffer, common, taker, error);
}
