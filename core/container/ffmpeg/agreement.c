/* Whether FFmpeg has given just those packets which the container's structure declares. Only those
 * are proved, so any other that a player could find is a doubt. */
#include "container/ffmpeg/stream.h"

#include <libavutil/avstring.h>

/* FFmpeg makes a stream of each attachment too. */
static gboolean
is_of_track (const AVStream *stream)
{
  return !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC) &&
      stream->codecpar->codec_type != AVMEDIA_TYPE_ATTACHMENT;
}

const TkDeclaredTrack *
tk_agreement_find_track (const TkStructure *structure, const AVFormatContext *container, int index)
{
  const AVStream *stream = container->streams[index];
  guint place = 0;

  for (int i = 0; i < index; i++)
    place += is_of_track (container->streams[i]);
  for (guint i = 0; is_of_track (stream) && i < structure->tracks->len; i++) {
    const TkDeclaredTrack *track = structure->tracks->pdata[i];

    if (structure->goes_by_ids ? track->id == (guint64) stream->id : i == place)
      return track;
  }
  return NULL;
}

static TkMedium
medium_of (const AVStream *stream)
{
  const enum AVMediaType type = stream->codecpar->codec_type;

  return type == AVMEDIA_TYPE_VIDEO ? TK_MEDIUM_VIDEO
      : type == AVMEDIA_TYPE_AUDIO  ? TK_MEDIUM_SOUND
                                    : TK_MEDIUM_OTHER;
}

/* A check decodes no coded sound, so it would not notice settings that stop a player. */
static gboolean
is_refused (const AVCodecParameters *codec)
{
  const AVCodec *kind =
      codec->ch_layout.nb_channels > 0 ? avcodec_find_decoder (codec->codec_id) : NULL;
  AVCodecContext *decoder = kind ? avcodec_alloc_context3 (kind) : NULL;
  const gboolean refuses = decoder &&
      (avcodec_parameters_to_context (decoder, codec) < 0 ||
          avcodec_open2 (decoder, kind, NULL) < 0);

  avcodec_free_context (&decoder);
  return refuses;
}

/* NULL where they agree. */
static const char *
compare (const TkDeclaredTrack *track, const AVStream *stream, const TkTally *given)
{
  if (track->medium == TK_MEDIUM_TITLES || (track->packets == 0 && given->size == 0))
    return NULL;
  if (track->medium != medium_of (stream) ||
      (track->codecs &&
          !av_match_name (avcodec_get_name (stream->codecpar->codec_id), track->codecs)))
    return "is declared as of another kind than FFmpeg takes it for";
  if (is_refused (stream->codecpar))
    return "has settings that its decoder refuses";
  if (track->size == TK_UNKNOWN_SIZE
          ? given->packets < track->packets
          : given->size > track->size || given->size + track->padding < track->size)
    return "has other packets than those that FFmpeg gives";
  if (given->hides_samples)
    return "hides sound at its start, which cannot be checked";
  if (given->hides_entry)
    return "does not flag a picture at which a player can start";
  if (given->hidden + (given->size < track->size ? 2 : 0) < track->hidden)
    return "has an edit list that hides more for other players than for FFmpeg";
  return NULL;
}

void
tk_agreement_check (
    TkStructure *structure, const AVFormatContext *container, const TkTally *tallies)
{
  g_autoptr (GPtrArray) unseen = g_ptr_array_copy (structure->tracks, NULL, NULL);

  g_ptr_array_set_free_func (unseen, NULL);
  for (int i = 0; i < (int) MIN (container->nb_streams, TK_MAX_TRACKS); i++) {
    const TkDeclaredTrack *track = tk_agreement_find_track (structure, container, i);
    const char *trouble = track ? compare (track, container->streams[i], &tallies[i]) : NULL;

    g_ptr_array_remove (unseen, (gpointer) track);
    if (trouble)
      tk_structure_doubt (
          structure, track->bytes, "track %" G_GUINT64_FORMAT " %s", track->id, trouble);
    else if (!track && is_of_track (container->streams[i]) && tallies[i].packets > 0)
      tk_structure_doubt (
          structure, (TkRange){ 0 }, "FFmpeg finds a stream %d that is not declared", i);
  }
  for (guint i = 0; i < unseen->len; i++) {
    const TkDeclaredTrack *track = unseen->pdata[i];

    if (track->packets > 0)
      tk_structure_doubt (
          structure, track->bytes, "FFmpeg does not find track %" G_GUINT64_FORMAT, track->id);
  }
}
