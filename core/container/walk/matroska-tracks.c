/* The entries that declare the tracks of a Matroska file. */
#include "container/walk/matroska.h"

#define VIDEO_TYPE 1
#define SOUND_TYPE 2
#define INTERLACED 1

#define ZLIB 0
#define HEADER_STRIPPING 3

/* In nanoseconds. FFmpeg moves a track by its delay, and other players do not. */
#define MAX_DELAY 100000000

#define OPUS_HEAD G_GUINT64_CONSTANT (0x4F70757348656164)
#define OPUS_LAST_VERSION 15
#define OPUS_RATE 48000
#define OPUS_SKIP_AT 10
#define OPUS_SOURCE_RATE_AT 12
#define USUAL_RATE 8000

/* FFmpeg goes by the start of an id, and others by the whole of it. */
static const char *const known[] = { "V_MPEG4/ISO/AVC", "V_MPEGH/ISO/HEVC", "V_AV1", "V_VP8",
  "V_VP9", "V_FFV1", "V_MJPEG", "V_MPEG1", "V_MPEG2", "V_MPEG4/ISO/ASP", "V_MPEG4/ISO/SP",
  "V_MPEG4/ISO/AP", "V_MPEG4/MS/V3", "V_MS/VFW/FOURCC", "V_PRORES", "V_QUICKTIME", "V_THEORA",
  "V_DIRAC", "V_UNCOMPRESSED", "A_AAC", "A_AAC/MPEG2/LC", "A_AAC/MPEG4/LC", "A_AAC/MPEG2/LC/SBR",
  "A_AAC/MPEG4/LC/SBR", "A_AC3", "A_EAC3", "A_ALAC", "A_DTS", "A_FLAC", "A_MPEG/L1", "A_MPEG/L2",
  "A_MPEG/L3", "A_MS/ACM", "A_OPUS", "A_PCM/FLOAT/IEEE", "A_PCM/INT/BIG", "A_PCM/INT/LIT",
  "A_QUICKTIME", "A_TRUEHD", "A_TTA1", "A_VORBIS", "A_WAVPACK4", NULL };

static guint64
number_at (const TkElement *entry, const char *path, guint64 usual)
{
  return tk_element_number (tk_element_find (entry, path), usual);
}

static void
check_delay (const TkElement *entry, TkMedium medium, const char *codec)
{
  const TkElement *delay = tk_element_find (entry, "CodecDelay");
  const guint64 length = tk_element_number (delay, 0);
  /* The samples that Opus skips are hidden by every player. */
  const guint64 skipped = g_str_equal (codec, "A_OPUS")
      ? tk_element_little (tk_element_find (entry, "CodecPrivate"), OPUS_SKIP_AT, 2) * 1000000000 /
          OPUS_RATE
      : 0;

  if (length > 0)
    tk_element_check (delay,
        medium == TK_MEDIUM_SOUND && length <= MAX (MAX_DELAY, skipped + 1000000),
        "moves the track for some players only");
}

/* GStreamer decodes at this rate, and so may drop the high band. It also plays nothing after a
 * header whose name or version it does not know, and FFmpeg reads neither. */
static void
check_opus (const TkElement *entry)
{
  const double rate =
      tk_ebml_read_float (tk_element_find (entry, "Audio/SamplingFrequency"), USUAL_RATE);
  const TkElement *head = tk_element_find (entry, "CodecPrivate");

  tk_element_check (entry,
      rate == OPUS_RATE || rate == (double) tk_element_little (head, OPUS_SOURCE_RATE_AT, 4),
      "has another rate than its Opus header");
  tk_element_check (entry,
      tk_element_big (head, 0, 8) == OPUS_HEAD && tk_element_big (head, 8, 1) <= OPUS_LAST_VERSION,
      "has an Opus header that only some players take");
}

/* GStreamer takes the shape of the picture from these, in whichever unit they are. */
static void
check_picture (const TkElement *entry)
{
  const TkElement *video = tk_element_find (entry, "Video");
  const guint64 width = number_at (video, "DisplayWidth", 1);
  const guint64 height = number_at (video, "DisplayHeight", 1);
  const gboolean has_shape =
      tk_element_find (video, "DisplayWidth") || tk_element_find (video, "DisplayHeight");

  if (tk_element_check (entry, video != NULL, "has no \"Video\""))
    tk_element_check (video,
        width > 0 && width <= G_MAXINT32 && height > 0 && height <= G_MAXINT32 &&
            (!has_shape || number_at (video, "DisplayUnit", 0) <= 3),
        "gives the picture a shape that players read differently");
}

void
tk_matroska_take_track (TkElement *entry)
{
  const guint64 type = number_at (entry, "TrackType", 0);
  const TkMedium medium = type == VIDEO_TYPE ? TK_MEDIUM_VIDEO
      : type == SOUND_TYPE                   ? TK_MEDIUM_SOUND
                                             : TK_MEDIUM_OTHER;
  const TkElement *packing =
      tk_element_find (entry, "ContentEncodings/ContentEncoding/ContentCompression");
  const guint64 method = number_at (packing, "ContentCompAlgo", ZLIB);
  g_autofree char *codec = tk_ebml_read_text (tk_element_find (entry, "CodecID"));
  TkDeclaredTrack *track = tk_walk_add_track (
      entry->walk, number_at (entry, "TrackNumber", 0), tk_element_range (entry), medium);
  const TkElement *config = tk_element_find (entry, "CodecPrivate");

  if (!track)
    return;
  ((TkMatroska *) entry->state)->configs[entry->walk->structure->tracks->len - 1] =
      (TkRange){ config ? config->content : 0, tk_element_size (config) };
  tk_element_check (entry,
      track->id > 0 && number_at (entry, "TrackUID", 1) > 0 &&
          tk_ebml_read_float (tk_element_find (entry, "TrackTimestampScale"), 1) == 1,
      "has a number or a scale that not all players take");
  tk_element_check (entry,
      medium == TK_MEDIUM_OTHER
          ? g_str_has_prefix (codec, "S_") || g_str_has_prefix (codec, "D_WEBVTT/")
          : g_strv_contains (known, codec) && codec[0] == (medium == TK_MEDIUM_VIDEO ? 'V' : 'A'),
      "has a codec that is unknown for its type of track");
  tk_element_check (entry,
      (medium == TK_MEDIUM_VIDEO || !tk_element_find (entry, "Video")) &&
          (medium == TK_MEDIUM_SOUND) == !!tk_element_find (entry, "Audio"),
      "has the settings of another type of track");
  check_delay (entry, medium, codec);
  if (medium == TK_MEDIUM_VIDEO)
    check_picture (entry);
  track->has_fields = number_at (entry, "Video/FlagInterlaced", 0) == INTERLACED;
  if (g_str_equal (codec, "A_OPUS"))
    check_opus (entry);
  if (packing)
    tk_element_check (
        packing, method == ZLIB || method == HEADER_STRIPPING, "is of an unknown kind");

  /* FFmpeg adds to the packets of these, or unpacks them. */
  if (packing || medium == TK_MEDIUM_OTHER || g_str_equal (codec, "V_PRORES") ||
      g_str_equal (codec, "A_WAVPACK4"))
    track->size = TK_UNKNOWN_SIZE;
  if (g_str_equal (codec, "V_VP8"))
    track->codecs = "vp8";
}
