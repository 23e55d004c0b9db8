/* Whether FFmpeg has given just those packets which the container's structure declares. Only those
 * are proved, so any other that a player could find is a doubt. */
#include "container/ffmpeg/stream.h"

#include <libavutil/avstring.h>

/* Encoders allow for this much reordering, even where they then make no use of it. */
#define USUAL_REORDERING 2

/* Players seek by the times of decoding. No manifest lists those, since muxers work them out, so
 * they are held to the order in which the packets are shown. */
void
tk_tally_add (TkTally *tally, const AVPacket *packet)
{
  const guint room = G_N_ELEMENTS (tally->shown);
  guint overtaken = 0, waiting = 0, late = 0;

  tally->packets++;
  tally->size += (guint64) packet->size;
  if (packet->pts == AV_NOPTS_VALUE || packet->dts == AV_NOPTS_VALUE)
    return;
  for (guint i = 0; i < MIN (tally->timed, room); i++) {
    overtaken += tally->shown[i] >= packet->pts;
    waiting += tally->shown[i] > packet->dts;
    late += tally->decoded[i] > packet->pts;
  }
  tally->reordering = MAX (tally->reordering, overtaken);
  tally->drift = MAX (tally->drift, MAX (waiting, late));
  tally->decoded[tally->timed % room] = packet->dts;
  tally->shown[tally->timed++ % room] = packet->pts;
}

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

/* As from a group of samples in MP4, which other players do not read. */
static gboolean
has_other_entries (const TkDeclaredTrack *track, AVStream *stream)
{
  for (int i = 0; i < avformat_index_get_entries_count (stream); i++) {
    const AVIndexEntry *entry = avformat_index_get_entry (stream, i);

    if (entry->flags & AVINDEX_KEYFRAME &&
        !tk_declared_track_has_entry (track, (guint64) entry->pos))
      return TRUE;
  }
  return FALSE;
}

/* NULL where they agree. */
static const char *
compare (const TkDeclaredTrack *track, const AVFormatContext *container, AVStream *stream,
    const TkTally *given)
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
  if (g_str_has_prefix (container->iformat->name, "mov") && has_other_entries (track, stream))
    return "has keyframes for some players only";
  if (given->drift > given->reordering + USUAL_REORDERING)
    return "is decoded far from when it is shown, which sends a player that seeks to the wrong "
           "place";
  if (given->restarts)
    return "starts its time anew, which misleads players that seek";
  if (given->changes_early)
    return "changes its description between keyframes, which costs a picture";
  if (given->mistimes_lace)
    return "gives its laced packets another length than they have";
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
    const char *trouble =
        track ? compare (track, container, container->streams[i], &tallies[i]) : NULL;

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
