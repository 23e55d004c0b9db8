/* Puts the packets of one stream into the canonical form of docs/format.md. */
#pragma once

#include "container/demuxer.h"
#include "frames/canon.h"
#include "frames/formats.h"
#include "frames/frame-list.h"
#include "frames/headers.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

/* Of a picture that is decoded. That is 8192x8192, and twice what 8K has. */
#define TK_MAX_PIXELS (1 << 26)
#define TK_MAX_PACKET_SIZE (1 << 30)

typedef struct _TkStream TkStream;

/* How often the times of a transport stream have started anew, and what is added to them so that
 * they go on instead, in its ticks. */
typedef struct {
  guint count;
  gint64 offset;
} TkRestarts;

/* @track is what the container's structure says of the stream, or NULL. The streams of a container
 * share @restarts. */
TkStream *tk_stream_new (const AVFormatContext *container, int index, const TkDeclaredTrack *track,
    TkRestarts *restarts, const TkDemuxJob *job, GError **error);
void tk_stream_free (TkStream *stream);

/* No decoder holds more pictures back. */
#define TK_MAX_REORDERING 16

/* What FFmpeg has given of a stream. */
typedef struct {
  guint64 packets, size;
  guint64 hidden;         /* of those packets */
  gboolean hides_entry;   /* the container does not flag a picture at which decoding can start */
  gboolean hides_samples; /* whole packets of them, which were left out and so are not proved */
  gboolean changes_early; /* its configuration, before the keyframe that goes with the new one */
  gboolean mistimes_lace, restarts;

  /* Of the latest packets, in a ring. */
  gint64 decoded[2 * TK_MAX_REORDERING], shown[2 * TK_MAX_REORDERING];
  guint64 timed;
  guint reordering; /* the most packets that one has overtaken */
  guint drift;      /* the most that have come between the decoding of one and its showing */
} TkTally;

/* Sets no error where the taker fails. */
gboolean tk_stream_give (TkStream *stream, AVPacket *packet, TkTally *tally, GError **error);

/* The codec configuration that holds from @packet on; or NULL where it stays, or with an error.
 * tk_stream_give() calls this itself. */
GBytes *tk_stream_read_new_config (TkStream *stream, const AVPacket *packet, GError **error);

/* In outside.c. FFmpeg leaves out some of the packets that an edit list hides, and a player that
 * ignores the list would show them. So they are read from where the structure has them. */
typedef struct {
  const TkDeclaredTrack *track; /* or NULL */
  int index;                    /* of its stream */
  guint next;                   /* of its packets outside the edit */
  gint64 time, length;          /* of the latest packet, in ticks */
} TkOutside;

/* Fills @packet with the next that was left out before @coming, or at the end where that is NULL.
 * Returns FALSE where none is left, or with an error. */
gboolean tk_outside_read (
    TkOutside *outside, TkInput *input, const AVPacket *coming, AVPacket *packet, GError **error);

/* In remux.c. */
typedef struct _TkRemuxer TkRemuxer;

TkRemuxer *tk_remuxer_new (const AVFormatContext *source, const TkRemuxPlan *plan, GError **error);
void tk_remuxer_free (TkRemuxer *remuxer);

/* Call it for each packet of the source in turn, with its new @config or NULL. */
gboolean tk_remuxer_take (TkRemuxer *remuxer, AVPacket *packet, GBytes *config, GError **error);
gboolean tk_remuxer_finish (TkRemuxer *remuxer, GError **error);

/* In agreement.c. */
void tk_tally_add (TkTally *tally, const AVPacket *packet);

const TkDeclaredTrack *tk_agreement_find_track (
    const TkStructure *structure, const AVFormatContext *container, int index);

/* Adds a doubt for each track of @structure that is not just what its stream was. */
void tk_agreement_check (
    TkStructure *structure, const AVFormatContext *container, const TkTally *tallies);

/* In traits.c. @packet is the stream's first at which decoding can start. */
void tk_traits_read_stated (const AVStream *stream, TkTraits *traits);
void tk_traits_read_own (const AVStream *stream, const AVPacket *packet, TkTraits *own);

/* Makes @stream state @traits, and nothing else of their kind. */
void tk_traits_write (const TkTraits *traits, AVStream *stream);

/* In opaque.c. All zeros is a stream that has not been configured. */
typedef struct {
  char format[TK_MAX_FORMAT_LENGTH + 1];
  const char *types; /* NULL where all that the container says is in the format */
  TkHeaders headers;
} TkOpaqueStream;

gboolean tk_opaque_stream_configure (TkOpaqueStream *stream, const AVCodecParameters *codec,
    const guint8 *config, gsize size, const TkDemuxJob *job, GError **error);
gboolean tk_opaque_stream_give (TkOpaqueStream *stream, const AVPacket *packet, TkFrames common,
    const TkFrameTaker *taker, GError **error);

/* Whether the manifest may cover the packets of this sound, and so not its samples. */
gboolean tk_opaque_stream_is_listed (
    const TkOpaqueStream *stream, const AVCodecParameters *codec, const TkDemuxJob *job);

/* In samples.c. */
typedef struct _TkSamples TkSamples;

/* Leaves @samples NULL for other sound, and for all but PCM if it is wanted @as_packets. They are
 * given in one of the formats that are @listed, if that changes no value. */
gboolean tk_samples_open (const AVCodecParameters *codec, GPtrArray *listed, gboolean as_packets,
    TkSamples **samples, GError **error);
void tk_samples_free (TkSamples *samples);

/* Sets the format and the sizes of @frames, and @source until the next call. Returns FALSE where
 * @packet is not whole samples. */
gboolean tk_samples_read (
    TkSamples *samples, const AVPacket *packet, TkFrames *frames, TkSource *source);

/* In pictures.c. Decodes lossless video, whose frames are covered as raw ones. */
typedef struct _TkPictures TkPictures;

/* Leaves @pictures NULL where the stream is not to be decoded: it is lossy, or @formats is empty.
 * Codecs store few layouts, so the pictures are packed anew in one of @formats if that changes no
 * sample. @notes may be NULL. */
gboolean tk_pictures_open (const AVCodecParameters *codec, GPtrArray *formats, TkRemarks *notes,
    TkPictures **pictures, GError **error);
void tk_pictures_free (TkPictures *pictures);

/* Makes @frame the picture in @packet, until the next call. Fails without an error where there is
 * none, or it has no canonical form. */
gboolean tk_pictures_decode (
    TkPictures *pictures, AVPacket *packet, TkFrames *frame, GError **error);

/* Adds the colours that the layout of the last picture implies. */
void tk_pictures_read_own (const TkPictures *pictures, TkTraits *own);

/* Whether decoding can start with the picture that was last decoded. */
gboolean tk_pictures_is_entry (const TkPictures *pictures);

/* In showing.c. What a container says of how the packets of a stream are to be shown: when, which
 * way up, and whether at all. */
typedef struct {
  const AVStream *stream;
  char orientation[TK_MAX_ORIENTATION_LENGTH + 1];
  gint64 correction; /* of its times, in microseconds */
  gint32 speed;      /* that its edit list gives it */
  gint64 to_skip;    /* of the sound that is yet to come, in samples */
  gboolean has_swapped_skip;
  gboolean mends_times; /* that FFmpeg gets wrong, in a lace and after a wrap */
  gboolean has_laces;
  gint64 wraps; /* what is added to its times for those, in ticks */

  TkRestarts *common_restarts; /* NULL where times that go back stay so */
  TkRestarts restarts;         /* that this stream has come to */
  gint64 decoded, duration;    /* of the packet before, in ticks */

  /* Of the packet before. Whoever knows its length from its content sets that. */
  gint64 ticks, position, time, length;

  /* Of the packet at hand. */
  gint64 skipped; /* at its start, which may be more than it has */
  gboolean is_cut_short;
  gboolean is_mistimed; /* its lace gives it a time at which the packet before does not end */
} TkShowing;

void tk_showing_init (TkShowing *showing, gint32 speed, const AVFormatContext *container,
    const AVStream *stream, const TkDemuxJob *job);

/* The reverse, for a stream that is written. An orientation that no matrix gives is left out. */
void tk_showing_write (const char *orientation, AVStream *stream);

/* Puts right the header that mp4mux gives Opus. Other codecs are left alone. */
void tk_showing_mend_opus (AVCodecParameters *codec);

/* Call it for each packet in turn. */
void tk_showing_describe (TkShowing *showing, const AVPacket *packet, TkFrames *frames);

/* In places.c. It serves the locator of a job. */
typedef struct _TkPlacer TkPlacer;

TkPlacer *tk_placer_new (const AVFormatContext *container, const TkDemuxJob *job);
void tk_placer_take (TkPlacer *placer, AVPacket *packet);

/* Tells of the last packets, and frees @placer. */
void tk_placer_finish (TkPlacer *placer);
