/* The sample descriptions of an MP4's tracks: which codec each has, and how that is set up. */
#include "container/walk/mp4.h"

#define VIDEO_FIELDS 78
#define SOUND_FIELDS 28

/* Only those that players call by the same name. */
typedef struct {
  const char *types;
  TkMedium medium;
  const char *config; /* the box that sets it up, or NULL */
  const char *codecs; /* for TkDeclaredTrack */
} Codec;

/* clang-format off */
static const Codec codecs[] = {
  { "avc1 avc3", TK_MEDIUM_VIDEO, "avcC", "h264" },
  { "hvc1 hev1 dvh1 dvhe", TK_MEDIUM_VIDEO, "hvcC", "hevc" },
  { "av01", TK_MEDIUM_VIDEO, "av1C", "av1" },
  { "vp08 vp09", TK_MEDIUM_VIDEO, "vpcC", "vp8,vp9" },
  { "mp4v", TK_MEDIUM_VIDEO, "esds" },
  { "s263 h263", TK_MEDIUM_VIDEO, "d263", "h263" },
  { "FFV1 m2v1 m1v1", TK_MEDIUM_VIDEO, "glbl" },
  { "jpeg mjpa png  raw  2vuy yuv2 v210 v308 v410 rle  dvc  dvcp apch apcn apcs apco ap4h",
    TK_MEDIUM_VIDEO },
  { "mp4a", TK_MEDIUM_SOUND, "esds" },
  { "Opus opus", TK_MEDIUM_SOUND, "dOps", "opus" },
  { "fLaC", TK_MEDIUM_SOUND, "dfLa", "flac" },
  { "alac", TK_MEDIUM_SOUND, "alac", "alac" },
  { "ac-3", TK_MEDIUM_SOUND, "dac3", "ac3" },
  { "ec-3", TK_MEDIUM_SOUND, "dec3", "eac3" },
  { "mlpa", TK_MEDIUM_SOUND, "dmlp", "truehd" },
  { "dtsc dtse dtsh dtsl", TK_MEDIUM_SOUND, "ddts", "dts" },
  { "samr sawb", TK_MEDIUM_SOUND, "damr", "amr_nb,amr_wb" },
  { "ipcm fpcm", TK_MEDIUM_SOUND, "pcmC" },
  { "raw  twos sowt in24 in32 fl32 fl64 lpcm alaw ulaw ima4 .mp3 .mp2", TK_MEDIUM_SOUND },
};

#define CONFIGS \
  { "avcC" }, { "hvcC" }, { "av1C" }, { "vpcC" }, { "esds" }, { "d263" }, { "glbl" }, { "dOps" }, \
  { "dfLa" }, { "alac" }, { "dac3" }, { "dec3" }, { "dmlp" }, { "ddts" }, { "damr" }, { "pcmC" }

static const TkRule configs[] = { CONFIGS, { NULL } };

static const TkRule in_video[] = {
  CONFIGS,
  { "pasp" }, { "colr" }, { "clap" }, { "fiel" },
  { "btrt", .flags = TK_INERT },
  { "m4ds", .flags = TK_INERT },
  { "chrm", .flags = TK_INERT },
  /* These tell a display how to map a high dynamic range, which is left open. */
  { "mdcv" }, { "clli" }, { "amve" }, { "SmDm" }, { "CoLL" }, { "dvcC" }, { "dvvC" },
  { NULL },
};

static const TkRule in_wave[] = {
  CONFIGS,
  { "frma" }, { "enda" }, { "chan" },
  { "mp4a", .flags = TK_INERT },
  { "\0\0\0\0", .flags = TK_INERT },
  { NULL },
};

static const TkRule in_sound[] = {
  CONFIGS,
  { "wave", .children = in_wave },
  { "chan" }, { "chnl" },
  { "btrt", .flags = TK_INERT },
  { NULL },
};
/* clang-format on */

static const Codec *
find_codec (guint32 type, TkMedium medium)
{
  for (const Codec *codec = codecs; codec < codecs + G_N_ELEMENTS (codecs); codec++)
    if (codec->medium == medium && tk_letters_are_among (type, codec->types))
      return codec;
  return NULL;
}

/* FFmpeg takes the last box that could set up any codec, and others only that of this one. */
static void
find_config (const TkElement *parent, const Codec *codec, const TkElement **config)
{
  for (const TkElement *box = parent ? parent->children : NULL; box; box = box->next)
    if (tk_rules_find (configs, box->id) &&
        tk_element_check (box, !*config && codec->config && tk_element_is (box, codec->config),
            "is not the one box that sets up this codec"))
      *config = box;
}

static double
ratio (const TkElement *box, guint at)
{
  return (double) (gint32) tk_element_big (box, at, 4) /
      (double) MAX (tk_element_big (box, at + 4, 4), 1);
}

static gboolean
is_near (double a, double b)
{
  return a > b * 0.98 && a < b * 1.02;
}

/* FFmpeg takes the colours from the last box that has them, and GStreamer from vpcC. */
static void
check_colours (const TkElement *colr, const TkElement *vpcc)
{
  gboolean agree = tk_element_big (colr, 10, 1) >> 7 == (tk_element_big (vpcc, 6, 1) & 1);

  for (guint i = 0; i < 3; i++)
    agree &= tk_element_big (colr, 4 + 2 * i, 2) == tk_element_big (vpcc, 7 + i, 1);
  tk_element_check (colr, tk_letters_are_among ((guint32) tk_element_big (colr, 0, 4), "nclx nclc"),
      "has a colour profile, which the manifest does not cover");
  if (vpcc)
    tk_element_check (colr, agree, "gives other colours than \"vpcC\" does");
}

/* Some players size the picture by the track's header, and others by the shape of its pixels. */
static void
check_picture (const TkElement *entry, const TkElement *tkhd, gboolean is_first)
{
  const TkElement *clap = tk_element_find (entry, "clap"), *pasp = tk_element_find (entry, "pasp");
  const TkElement *colr = tk_element_find (entry, "colr");
  const double width = (double) tk_element_big (entry, 24, 2);
  const double height = (double) tk_element_big (entry, 26, 2);
  const guint64 at = tk_element_big (tkhd, 0, 1) == 1 ? 88 : 76;
  const double shown = ratio (tkhd, at);

  if (clap)
    tk_element_check (clap,
        ratio (clap, 0) == width && ratio (clap, 8) == height && ratio (clap, 16) == 0 &&
            ratio (clap, 24) == 0,
        "crops the picture");
  if (colr)
    check_colours (colr, tk_element_find (entry, "vpcC"));
  if (pasp)
    tk_element_check (pasp,
        tk_element_big (pasp, 0, 8) == 0 ||
            (tk_element_big (pasp, 4, 4) > 0 && ratio (pasp, 0) >= 0.1 && ratio (pasp, 0) <= 10),
        "gives the pixels a shape that only some players take");
  if (pasp && is_first && shown > 0 && height > 0)
    tk_element_check (pasp,
        is_near (shown, width / height * ratio (pasp, 0)) || is_near (shown, width / height),
        "gives the picture another shape than the track's header does");
}

/* QuickTime has two later versions of this, in which each sample of a table may be one of sound. */
static guint64
read_sound_fields (TkMp4Track *track, const TkElement *entry, gboolean is_quicktime)
{
  const guint64 version = is_quicktime ? tk_element_big (entry, 8, 2) : 0;
  const guint64 channels = tk_element_big (entry, 16, 2);

  if (version == 1 || version == 2) {
    track->run_samples = tk_element_big (entry, version == 1 ? 28 : 60, 4);
    track->run_size = tk_element_big (entry, version == 1 ? 36 : 56, 4);
    return SOUND_FIELDS + (version == 1 ? 16 : 36);
  }
  tk_element_check (entry, version == 0, "is of an unknown version");
  track->run_samples = 1;
  track->run_size = channels *
      (tk_letters_are_among (entry->id, "alaw ulaw") ? 1 : tk_element_big (entry, 18, 2) / 8);
  return SOUND_FIELDS;
}

static void
take_description (TkElement *entry)
{
  TkMp4 *mp4 = entry->state;
  TkMp4Track *track = &mp4->tracks[mp4->count - 1];
  const Codec *codec = find_codec (entry->id, track->declared->medium);
  const TkElement *config = NULL;

  tk_element_check (entry, tk_element_big (entry, 6, 2) <= 1, "points to another file");
  if (codec->medium == TK_MEDIUM_VIDEO)
    tk_element_walk_children (entry, in_video, VIDEO_FIELDS);
  else
    tk_element_walk_children (
        entry, in_sound, read_sound_fields (track, entry, !tk_element_big (entry->parent, 0, 1)));
  find_config (entry, codec, &config);
  find_config (tk_element_find (entry, "wave"), codec, &config);

  if (codec->medium == TK_MEDIUM_VIDEO)
    check_picture (entry, track->header, track->configs->len == 0);
  track->declared->has_fields |= tk_element_big (tk_element_find (entry, "fiel"), 0, 1) == 2;
  track->declared->codecs = codec->codecs;
  g_array_append_vals (
      track->configs, &(TkRange){ config ? config->content : 0, tk_element_size (config) }, 1);
}

void
tk_mp4_read_descriptions (TkMp4Track *track, TkElement *stsd, const TkElement *tkhd)
{
  const TkMedium medium = track->declared->medium;
  const guint32 type = (guint32) tk_element_big (stsd, 12, 4), letters = GUINT32_TO_BE (type);
  g_autofree char *name = g_strndup ((const char *) &letters, sizeof letters);
  /* All descriptions must be of the first one's codec. */
  const TkRule table[] = { { name, type, TK_MANY, .take = take_description }, { NULL } };

  track->header = tkhd;
  track->descriptions = (guint) tk_element_big (stsd, 4, 4);
  if (medium != TK_MEDIUM_VIDEO && medium != TK_MEDIUM_SOUND)
    return;

  tk_element_walk_children (stsd, find_codec (type, medium) ? table : table + 1, 8);
  if (!tk_walk_has_doubts (stsd->walk))
    tk_element_check (stsd, track->descriptions == track->configs->len && track->descriptions > 0,
        "has another number of descriptions than it says");
  if (track->configs->len > 1 && tk_letters_are_among (type, "avc1 avc3 hvc1 hev1"))
    track->declared->configs = g_array_new (FALSE, FALSE, sizeof (TkConfigChange));
}
