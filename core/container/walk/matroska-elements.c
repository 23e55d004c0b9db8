/* The elements that a Matroska or WebM file may have, and where. */
#include "container/walk/matroska.h"

#define NOTE (TK_MANY | TK_INERT)
#define MAX_TEXT 64
#define USUAL_SCALE 1000000

static void check_document (TkElement *header);
static void check_in_head (TkElement *element);
static void check_unturned (TkElement *angle);
static void take_info (TkElement *element);

/* clang-format off */
static const TkRule header[] = {
  { "EBMLVersion", 0x4286, TK_USUAL, .usual = 1 },
  { "EBMLReadVersion", 0x42F7, TK_USUAL, .usual = 1 },
  { "EBMLMaxIDLength", 0x42F2, TK_USUAL, .usual = 4 },
  { "EBMLMaxSizeLength", 0x42F3, TK_USUAL, .usual = 8 },
  { "DocType", 0x4282, TK_NEEDED },
  { "DocTypeVersion", 0x4287 },
  { "DocTypeReadVersion", 0x4285 },
  { NULL },
};

static const TkRule seek[] = {
  { "SeekID", 0x53AB, TK_NEEDED },
  { "SeekPosition", 0x53AC, TK_NEEDED },
  { NULL },
};

static const TkRule seek_head[] = {
  { "Seek", 0x4DBB, TK_MANY, seek, tk_matroska_take_seek },
  { NULL },
};

static const TkRule info[] = {
  { "TimestampScale", 0x2AD7B1 },
  { "Duration", 0x4489 },
  { "SegmentUUID", 0x73A4, TK_INERT },
  { "SegmentFilename", 0x7384, TK_INERT },
  { "DateUTC", 0x4461, TK_INERT },
  { "Title", 0x7BA9, TK_INERT },
  { "MuxingApp", 0x4D80, TK_INERT },
  { "WritingApp", 0x5741, TK_INERT },
  { "PrevUUID", 0x3CB923, TK_ODD },
  { "NextUUID", 0x3EB923, TK_ODD },
  { NULL },
};

static const TkRule colour[] = {
  { "MatrixCoefficients", 0x55B1 },
  { "Range", 0x55B9 },
  { "TransferCharacteristics", 0x55BA },
  { "Primaries", 0x55BB },
  { "BitsPerChannel", 0x55B2, TK_INERT },
  { "ChromaSubsamplingHorz", 0x55B3, TK_INERT },
  { "ChromaSubsamplingVert", 0x55B4, TK_INERT },
  { "CbSubsamplingHorz", 0x55B5, TK_INERT },
  { "CbSubsamplingVert", 0x55B6, TK_INERT },
  /* The siting of chroma and the mapping of a high dynamic range are left open. */
  { "ChromaSitingHorz", 0x55B7 },
  { "ChromaSitingVert", 0x55B8 },
  { "MaxCLL", 0x55BC },
  { "MaxFALL", 0x55BD },
  { "MasteringMetadata", 0x55D0, TK_INERT },
  { NULL },
};

static const TkRule projection[] = {
  { "ProjectionType", 0x7671, TK_USUAL },
  { "ProjectionPoseYaw", 0x7673, .take = check_unturned },
  { "ProjectionPosePitch", 0x7674, .take = check_unturned },
  { "ProjectionPoseRoll", 0x7675, .take = check_unturned },
  { NULL },
};

static const TkRule video[] = {
  { "PixelWidth", 0xB0, TK_NEEDED },
  { "PixelHeight", 0xBA, TK_NEEDED },
  { "DisplayWidth", 0x54B0 },
  { "DisplayHeight", 0x54BA },
  { "DisplayUnit", 0x54B2 },
  { "AspectRatioType", 0x54B3, TK_INERT },
  { "FlagInterlaced", 0x9A },
  { "FieldOrder", 0x9D },
  { "UncompressedFourCC", 0x2EB524 },
  { "FrameRate", 0x2383E3, TK_INERT },
  { "Colour", 0x55B0, 0, colour },
  { "Projection", 0x7670, 0, projection },
  { "StereoMode", 0x53B8, TK_USUAL },
  { "AlphaMode", 0x53C0, TK_USUAL },
  { "PixelCropBottom", 0x54AA, TK_USUAL },
  { "PixelCropTop", 0x54BB, TK_USUAL },
  { "PixelCropLeft", 0x54CC, TK_USUAL },
  { "PixelCropRight", 0x54DD, TK_USUAL },
  { NULL },
};

static const TkRule audio[] = {
  { "SamplingFrequency", 0xB5 },
  { "OutputSamplingFrequency", 0x78B5 },
  { "Channels", 0x9F },
  { "BitDepth", 0x6264 },
  { "Emphasis", 0x52F1, TK_USUAL },
  { NULL },
};

static const TkRule compression[] = {
  { "ContentCompAlgo", 0x4254 },
  { "ContentCompSettings", 0x4255 },
  { NULL },
};

static const TkRule encoding[] = {
  { "ContentCompression", 0x5034, TK_NEEDED, compression },
  { "ContentEncodingOrder", 0x5031, TK_USUAL },
  { "ContentEncodingScope", 0x5032, TK_USUAL, .usual = 1 },
  { "ContentEncodingType", 0x5033, TK_USUAL },
  { "ContentEncryption", 0x5035, TK_ODD },
  { NULL },
};

static const TkRule encodings[] = { { "ContentEncoding", 0x6240, TK_NEEDED, encoding }, { NULL } };

static const TkRule track[] = {
  { "TrackNumber", 0xD7, TK_NEEDED },
  { "TrackType", 0x83, TK_NEEDED },
  { "CodecID", 0x86, TK_NEEDED },
  { "CodecPrivate", 0x63A2, TK_INERT }, /* the packets' format covers it; it must hide no Cluster */
  { "TrackUID", 0x73C5 },
  { "Video", 0xE0, 0, video },
  { "Audio", 0xE1, 0, audio },
  { "ContentEncodings", 0x6D80, 0, encodings },
  { "DefaultDuration", 0x23E383 },
  { "CodecDelay", 0x56AA },
  { "SeekPreRoll", 0x56BB },
  { "TrackTimestampScale", 0x23314F },
  { "FlagEnabled", 0xB9, TK_USUAL, .usual = 1 },
  { "TrackOffset", 0x537F, TK_USUAL },
  { "FlagDefault", 0x88 },
  { "FlagForced", 0x55AA },
  { "FlagLacing", 0x9C },
  { "MaxBlockAdditionID", 0x55EE },
  { "FlagHearingImpaired", 0x55AB, TK_INERT },
  { "FlagVisualImpaired", 0x55AC, TK_INERT },
  { "FlagTextDescriptions", 0x55AD, TK_INERT },
  { "FlagOriginal", 0x55AE, TK_INERT },
  { "FlagCommentary", 0x55AF, TK_INERT },
  { "MinCache", 0x6DE7, TK_INERT },
  { "MaxCache", 0x6DF8, TK_INERT },
  { "CodecDecodeAll", 0xAA, TK_INERT },
  { "CodecName", 0x258688, TK_INERT },
  { "Name", 0x536E, TK_INERT },
  { "Language", 0x22B59C, TK_INERT },
  { "LanguageBCP47", 0x22B59D, TK_INERT },
  { NULL },
};

static const TkRule tracks[] = {
  { "TrackEntry", 0xAE, TK_MANY, track, tk_matroska_take_track },
  { NULL },
};

static const TkRule block_group[] = {
  { "Block", 0xA1, TK_NEEDED },
  { "ReferenceBlock", 0xFB, TK_MANY },
  { "BlockDuration", 0x9B },
  { "DiscardPadding", 0x75A2 },
  { "ReferencePriority", 0xFA, TK_INERT },
  { "BlockAdditions", 0x75A1, TK_ODD },
  { "CodecState", 0xA4 },
  { NULL },
};

static const TkRule cluster[] = {
  { "SimpleBlock", 0xA3, TK_MANY, .take = tk_matroska_take_simple_block },
  { "BlockGroup", 0xA0, TK_MANY, block_group, tk_matroska_take_group },
  { "Timestamp", 0xE7, TK_NEEDED, .take = tk_matroska_take_time },
  { "Position", 0xA7, TK_INERT },
  { "PrevSize", 0xAB },
  { NULL },
};

static const TkRule cue_positions[] = {
  { "CueTrack", 0xF7, TK_NEEDED },
  { "CueClusterPosition", 0xF1, TK_NEEDED },
  { "CueRelativePosition", 0xF0 },
  { "CueBlockNumber", 0x5378, TK_USUAL, .usual = 1 },
  { "CueDuration", 0xB2, TK_INERT },
  { "CueCodecState", 0xEA, TK_USUAL },
  { NULL },
};

static const TkRule cue[] = {
  { "CueTime", 0xB3, TK_NEEDED },
  { "CueTrackPositions", 0xB7, TK_MANY | TK_NEEDED, cue_positions, tk_matroska_take_cue },
  { NULL },
};

static const TkRule cues[] = { { "CuePoint", 0xBB, TK_MANY, cue }, { NULL } };

static const TkRule chapter[] = {
  { "ChapterAtom", 0xB6, TK_MANY, chapter },
  { "ChapterUID", 0x73C4, TK_INERT },
  { "ChapterStringUID", 0x5654, TK_INERT },
  { "ChapterTimeStart", 0x91, TK_INERT },
  { "ChapterTimeEnd", 0x92, TK_INERT },
  { "ChapterFlagHidden", 0x98, TK_INERT },
  { "ChapterDisplay", 0x80, NOTE },
  { "ChapterFlagEnabled", 0x4598, TK_USUAL, .usual = 1 },
  { NULL },
};

static const TkRule edition[] = {
  { "ChapterAtom", 0xB6, TK_MANY, chapter },
  { "EditionUID", 0x45BC, TK_INERT },
  { "EditionFlagHidden", 0x45BD, TK_INERT },
  { "EditionFlagDefault", 0x45DB, TK_INERT },
  { "EditionFlagOrdered", 0x45DD, TK_USUAL },
  { NULL },
};

static const TkRule chapters[] = { { "EditionEntry", 0x45B9, TK_MANY, edition }, { NULL } };


static const TkRule nothing[] = { { NULL } };

static const TkRule simple_tag[] = {
  { "SimpleTag", 0x67C8, TK_MANY | TK_NOTES, simple_tag },
  { NULL },
};

static const TkRule tag[] = {
  { "Targets", 0x63C0, TK_MANY | TK_NOTES, nothing },
  { "SimpleTag", 0x67C8, TK_MANY | TK_NOTES, simple_tag },
  { NULL },
};

static const TkRule tags[] = { { "Tag", 0x7373, TK_MANY, tag }, { NULL } };
static const TkRule attachments[] = { { "AttachedFile", 0x61A7, TK_MANY | TK_NOTES, nothing }, { NULL } };

static const TkRule segment[] = {
  { "Cluster", 0x1F43B675, TK_MANY | TK_STREAMS, cluster, tk_matroska_take_place },
  { "Info", 0x1549A966, TK_NEEDED, info, take_info },
  { "Tracks", 0x1654AE6B, TK_NEEDED, tracks, check_in_head },
  { "SeekHead", 0x114D9B74, TK_MANY, seek_head, tk_matroska_take_place },
  { "Cues", 0x1C53BB6B, 0, cues, tk_matroska_take_place },
  { "Chapters", 0x1043A770, 0, chapters, tk_matroska_take_place },
  { "Tags", 0x1254C367, TK_MANY, tags, tk_matroska_take_place },
  { "Attachments", 0x1941A469, 0, attachments, tk_matroska_take_place },
  { NULL },
};

static const TkRule file[] = {
  { "EBML", 0x1A45DFA3, TK_NEEDED, header, check_document },
  { "Segment", 0x18538067, TK_NEEDED | TK_STREAMS, segment, tk_matroska_check_segment },
  { NULL },
};

static const TkRule padding[] = { { "Void", 0xEC, NOTE }, { "CRC-32", 0xBF, NOTE }, { NULL } };
/* clang-format on */

guint64
tk_ebml_read_number (TkWalk *walk, guint64 *at, guint *size)
{
  const guint first = (guint) tk_walk_big (walk, *at, 1);

  *size = first == 0 ? 0 : 9 - g_bit_storage (first);

  const guint64 ones = ((guint64) 1 << 7 * *size) - 1;
  const guint64 value = tk_walk_big (walk, *at, *size) & ones;
  *at += *size;
  return value == ones ? G_MAXUINT64 : value;
}

char *
tk_ebml_read_text (const TkElement *element)
{
  const gsize size = MIN (tk_element_size (element), MAX_TEXT);

  return g_strndup (
      element ? (const char *) tk_walk_peek (element->walk, element->content, size) : "", size);
}

double
tk_ebml_read_float (const TkElement *element, double usual)
{
  const union {
    guint64 bits;
    double value;
  } wide = { tk_element_number (element, 0) };
  const union {
    guint32 bits;
    float value;
  } narrow = { (guint32) wide.bits };
  const guint64 size = tk_element_size (element);

  if (size != 0)
    tk_element_check (element, size == 4 || size == 8, "is no number");
  return size == 0 ? usual : size == 4 ? narrow.value : wide.value;
}

static void
check_document (TkElement *header_element)
{
  g_autofree char *type = tk_ebml_read_text (tk_element_find (header_element, "DocType"));

  tk_element_check (header_element,
      header_element->start == 0 &&
          (g_str_equal (type, "matroska") || g_str_equal (type, "webm")) &&
          tk_element_number (tk_element_find (header_element, "DocTypeReadVersion"), 1) <= 2,
      "is not that of a Matroska file which all players read");
}

static void
check_in_head (TkElement *element)
{
  tk_element_check (
      element, ((TkMatroska *) element->state)->clusters == 0, "comes after the first Cluster");
  tk_matroska_take_place (element);
}

static void
take_info (TkElement *element)
{
  const guint64 scale =
      tk_element_number (tk_element_find (element, "TimestampScale"), USUAL_SCALE);

  ((TkMatroska *) element->state)->tick = (double) scale / 1e9;
  tk_element_check (element, scale > 0 && scale <= G_MAXINT32, "has no scale of time");
  check_in_head (element);
}

static void
check_unturned (TkElement *angle)
{
  tk_element_check (
      angle, tk_ebml_read_float (angle, 0) == 0, "turns the picture for some players");
}

/* A player that meets an element of the Segment inside a note takes that note to have ended. */
static gboolean
is_reserved (guint32 id)
{
  return id > 0xFFFFFF;
}

static gboolean
read_head (TkElement *element)
{
  guint id_size, size_size;

  element->content = element->start;
  tk_ebml_read_number (element->walk, &element->content, &id_size);
  element->id = (guint32) tk_walk_big (element->walk, element->start, MIN (id_size, 4));

  const guint64 size = tk_ebml_read_number (element->walk, &element->content, &size_size);
  element->is_unsized = size == G_MAXUINT64;
  element->end = element->content + (element->is_unsized ? 0 : size);
  return id_size >= 1 && id_size <= 4 && size_size > 0;
}

void
tk_walk_matroska (TkWalk *walk)
{
  static const TkSyntax syntax = { "element", FALSE, 1, read_head, padding, is_reserved,
    "\x1F\x43\xB6\x75" };
  static const TkRule whole = { "file", .children = file };
  TkMatroska matroska = {
    .places = g_array_new (FALSE, FALSE, sizeof (TkMatroskaPlace)),
    .seeks = g_array_new (FALSE, FALSE, sizeof (TkMatroskaPlace)),
    .keys = g_array_new (FALSE, FALSE, sizeof (TkMatroskaPoint)),
    .cues = g_array_new (FALSE, FALSE, sizeof (TkMatroskaPoint)),
  };

  tk_elements_walk (walk, &syntax, &whole, &matroska);
  g_array_unref (matroska.places);
  g_array_unref (matroska.seeks);
  g_array_unref (matroska.keys);
  g_array_unref (matroska.cues);
}
