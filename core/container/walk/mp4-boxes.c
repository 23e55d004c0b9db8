/* The boxes that an MP4 or QuickTime file may have, and where. */
#include "container/walk/mp4.h"

#define NOTE (TK_MANY | TK_INERT)
#define XMP_UUID 0xBE7ACFCB97A942E8

static void check_before_runs (TkElement *box);
static void check_first (TkElement *box);
static void check_data_reference (TkElement *box);
static void check_uuid (TkElement *box);
static void check_xmp (TkElement *box);
static void take_chapters (TkElement *box);
static void take_meta (TkElement *box);

/* clang-format off */
static const TkRule nothing[] = { { NULL } };

static const TkRule meta[] = {
  { "hdlr", .flags = TK_INERT },
  { "keys", .flags = TK_INERT },
  { "ilst", .flags = TK_NOTES, nothing },
  { NULL },
};

static const TkRule user_data[] = {
  { "meta", .flags = TK_MANY | TK_NOTES, .take = take_meta },
  { "XMP_", .flags = TK_MANY, .take = check_xmp },
  { NULL },
};

static const TkRule sample_table[] = {
  { "stsd", .flags = TK_NEEDED },
  { "stts", .flags = TK_NEEDED },
  { "stsc", .flags = TK_NEEDED },
  { "stsz", .flags = TK_NEEDED },
  { "stco" }, { "co64" }, { "ctts" }, { "cslg" }, { "stss" }, { "stps" },
  { "sbgp", .flags = TK_MANY, .take = tk_mp4_check_group },
  { "sgpd", .flags = TK_MANY, .take = tk_mp4_check_group },
  { "sdtp", .flags = TK_INERT },
  { "subs", .flags = NOTE },
  { NULL },
};

static const TkRule data_references[] = {
  { "url ", .flags = TK_MANY, .take = check_data_reference },
  { "alis", .flags = TK_MANY, .take = check_data_reference },
  { NULL },
};

static const TkRule data_information[] = {
  { "dref", .children = data_references, .skip = 8 },
  { NULL },
};

static const TkRule media_information[] = {
  { "stbl", .flags = TK_NEEDED, sample_table },
  { "dinf", .children = data_information },
  { "vmhd" }, { "smhd" },
  { "nmhd", .flags = TK_INERT },
  { "sthd", .flags = TK_INERT },
  { "gmhd", .flags = TK_INERT },
  { "hdlr", .flags = TK_INERT }, /* QuickTime names the kind of its data references here */
  { NULL },
};

static const TkRule media[] = {
  { "mdhd", .flags = TK_NEEDED },
  { "hdlr", .flags = TK_NEEDED },
  { "minf", .flags = TK_NEEDED, media_information },
  { "elng", .flags = TK_INERT },
  { "udta", .flags = TK_MANY | TK_NOTES, user_data },
  { NULL },
};

static const TkRule references[] = {
  { "chap", .take = take_chapters },
  { "tmcd", .flags = TK_INERT },
  { "cdsc", .flags = TK_INERT },
  { "cdep", .flags = TK_INERT },
  { NULL },
};

static const TkRule edits[] = { { "elst" }, { NULL } };
static const TkRule apertures[] = { { "clef" }, { "prof" }, { "enof" }, { NULL } };

static const TkRule track[] = {
  { "tkhd", .flags = TK_NEEDED },
  { "mdia", .flags = TK_NEEDED, media },
  { "edts", .children = edits },
  { "tref", .children = references },
  { "tapt", .children = apertures },
  { "load", .flags = TK_INERT },
  { "udta", .flags = TK_MANY | TK_NOTES, user_data },
  { "meta", .flags = TK_MANY | TK_NOTES, .take = take_meta },
  { "uuid", .flags = TK_MANY, .take = check_uuid },
  { NULL },
};

static const TkRule movie_extends[] = {
  { "mehd" },
  { "trex", .flags = TK_MANY, .take = tk_mp4_take_defaults },
  { "trep", .flags = NOTE },
  { NULL },
};

static const TkRule movie[] = {
  { "mvhd", .flags = TK_NEEDED },
  { "trak", .flags = TK_MANY, track, tk_mp4_take_track },
  { "mvex", .children = movie_extends },
  { "iods", .flags = TK_INERT },
  { "udta", .flags = TK_MANY | TK_NOTES, user_data },
  { "meta", .flags = TK_MANY | TK_NOTES, .take = take_meta },
  { "uuid", .flags = TK_MANY, .take = check_uuid },
  { NULL },
};

static const TkRule track_fragment[] = {
  { "tfhd", .flags = TK_NEEDED },
  { "tfdt", .take = check_before_runs },
  { "trun", .flags = TK_MANY, .take = tk_mp4_take_run },
  { "sbgp", .flags = TK_MANY, .take = tk_mp4_check_group },
  { "sgpd", .flags = TK_MANY, .take = tk_mp4_check_group },
  { "sdtp", .flags = TK_INERT },
  { "subs", .flags = NOTE },
  { NULL },
};

static const TkRule fragment[] = {
  { "mfhd", .flags = TK_NEEDED },
  { "traf", .flags = TK_MANY, track_fragment },
  { NULL },
};

static const TkRule random_access[] = {
  { "tfra", .flags = TK_MANY, .take = tk_mp4_take_index },
  { "mfro", .flags = TK_NEEDED },
  { NULL },
};

static const TkRule file[] = {
  { "ftyp", .take = check_first },
  { "moov", .flags = TK_NEEDED, movie },
  { "mdat", .flags = TK_MANY | TK_STREAMS },
  { "moof", .flags = TK_MANY, fragment },
  { "sidx", .flags = TK_MANY, .take = tk_mp4_take_index },
  { "mfra", .children = random_access },
  { "styp", .flags = NOTE },
  { "prft", .flags = NOTE },
  { "emsg", .flags = NOTE },
  { "pdin", .flags = NOTE },
  { "beam", .flags = NOTE }, /* these three are notes of phones' makers */
  { "axte", .flags = NOTE },
  { "sefd", .flags = NOTE },
  { "udta", .flags = TK_MANY | TK_NOTES, user_data },
  { "meta", .flags = TK_MANY | TK_NOTES, .take = take_meta },
  { "uuid", .flags = TK_MANY, .take = check_uuid },
  { NULL },
};

static const TkRule padding[] = {
  { "free", .flags = NOTE },
  { "skip", .flags = NOTE },
  { "wide", .flags = NOTE },
  { NULL },
};
/* clang-format on */

/* FFmpeg acts on each of these wherever it lies, and other players only in its proper place. */
static gboolean
is_reserved (guint32 id)
{
  return tk_letters_are_among (id,
      "AALP ACLR APRG ARES SA3D SAND SMI  SmDm CoLL alac amve av1C avcC avss chan chnl clap clli "
      "cmov co64 colr ctts dOps dac3 dby1 ddts dec3 dfLa dinf dmlp dref dvc1 dvcC dvvC dvwC edts "
      "elst enda esds fiel frma ftyp glbl hdlr hfov hvcC iacb idat iinf iloc iprp iref jp2h lhvC "
      "mdat mdcv mdhd mdia mfra minf moof moov mvex mvhd pasp pcmC pitm pssh saio saiz sbgp schi "
      "schm sdtp senc sgpd sidx sinf st3d stbl stco stps strf stsc stsd stss stsz stts stz2 sv3d "
      "tenc tfdt tfhd tkhd traf trak tref trex trun udta vexu vpcC vvcC wave wfex hoov ilst meta");
}

static void
check_first (TkElement *box)
{
  tk_element_check (box, box->start == 0, "is not the first");
}

static void
check_before_runs (TkElement *box)
{
  tk_element_check (box, ((TkMp4 *) box->state)->traf != box->parent->start,
      "comes after the samples that it times");
}

static void
check_data_reference (TkElement *box)
{
  tk_element_check (box, (tk_element_big (box, 0, 4) & 1) != 0, "points to another file");
}

/* GStreamer turns the picture by this note, unless it is 1. */
static void
check_xmp (TkElement *box)
{
  static const char name[] = ":Orientation";
  TkWalk *walk = box->walk;

  for (guint64 at = box->content; (at = tk_walk_find (walk, at, box->end, name)) < box->end;) {
    at += strlen (name);
    if (tk_walk_has (walk, at, ">1</"))
      at = tk_walk_find (walk, at + 1, box->end, ">");
    else if (!tk_element_check (
                 box, tk_walk_has (walk, at, "=\"1\""), "turns the picture for some players"))
      return;
  }
}

static void
check_uuid (TkElement *box)
{
  static const guint64 notes[] = {
    XMP_UUID, 0x85C0B687820F11E0,           /* Canon */
    0x50524F4621D24FCE,                     /* Sony's PROF and USMT */
    0x55534D5421D24FCE, 0xD8FEC3D61B0E483C, /* C2PA */
  };
  gboolean is_note = FALSE;

  for (gsize i = 0; i < G_N_ELEMENTS (notes); i++)
    is_note |= tk_element_big (box, 0, 8) == notes[i];
  tk_element_check (box, is_note, "is of an unknown kind");
  if (tk_element_big (box, 0, 8) == XMP_UUID)
    check_xmp (box);
}

static void
take_chapters (TkElement *box)
{
  TkMp4 *mp4 = box->state;
  const guint64 id = tk_element_big (box, 0, 4);

  tk_element_check (box,
      tk_element_size (box) == 4 && (!mp4->chapter_track || mp4->chapter_track == id),
      "names more than one track of chapters");
  mp4->chapter_track = id;
}

/* It is a full box in MP4, and a plain one in QuickTime. FFmpeg reads it from the first "hdlr" that
 * it finds in it, even inside another box. */
static void
take_meta (TkElement *box)
{
  const guint64 skip = tk_element_big (box, 0, 4) == 0 ? 4 : 0;

  if (tk_element_check (box,
          tk_letters_are_among ((guint32) tk_element_big (box, skip + 4, 4), "hdlr") ||
              !tk_walk_finds (box->walk, box->content, box->end, "hdlr"),
          "does not start with its handler"))
    tk_element_walk_children (box, meta, skip);
}

static gboolean
read_head (TkElement *box)
{
  const guint64 said = tk_walk_big (box->walk, box->start, 4);
  const guint64 size = said == 1 ? tk_walk_big (box->walk, box->start + 8, 8) : said;

  box->id = (guint32) tk_walk_big (box->walk, box->start + 4, 4);
  box->content = box->start + (said == 1 ? 16 : 8);
  box->end = said == 0 ? box->walk->size : box->start + MIN (size, TK_MAX_INTEGER);
  return box->end >= box->content;
}

/* Samples may be listed before their mdat comes, so this looks at the file's own boxes first. */
static void
list_boxes (TkWalk *walk, TkMp4 *mp4)
{
  for (TkElement box = { walk }; box.start < walk->size && !walk->failure && read_head (&box);
       box.start = box.end) {
    const TkRange content = { box.content, MIN (box.end, walk->size) - box.content };

    if (tk_letters_are_among (box.id, "mdat") && box.content <= walk->size)
      g_array_append_val (mp4->media, content);
    if (tk_letters_are_among (box.id, "moof sidx styp prft emsg"))
      g_array_append_val (mp4->starts, box.start);
  }
}

void
tk_walk_mp4 (TkWalk *walk)
{
  static const TkSyntax syntax = { "box", TRUE, 1, read_head, padding, is_reserved };
  static const TkRule whole = { "file", .children = file, tk_mp4_check_movie };
  g_autofree TkMp4 *mp4 = g_new0 (TkMp4, 1);

  mp4->media = g_array_new (FALSE, FALSE, sizeof (TkRange));
  mp4->starts = g_array_new (FALSE, FALSE, sizeof (guint64));
  mp4->indexes = g_array_new (FALSE, FALSE, sizeof (TkElement));
  mp4->defaults = g_array_new (FALSE, FALSE, sizeof (TkElement));

  /* Players guess a file's kind from its start, which padding could give any look. */
  if (!tk_letters_are_among ((guint32) tk_walk_big (walk, 4, 4), "ftyp moov") &&
      !(tk_walk_has (walk, 4, "wide") && tk_walk_has (walk, 12, "mdat")))
    tk_walk_doubt (walk, 0, 8, "the file does not start with the box \"ftyp\"");
  list_boxes (walk, mp4);
  tk_elements_walk (walk, &syntax, &whole, mp4);
  for (guint i = 0; i < mp4->count; i++) {
    g_array_unref (mp4->tracks[i].configs);
    g_array_unref (mp4->tracks[i].fragments);
  }
  g_array_unref (mp4->media);
  g_array_unref (mp4->starts);
  g_array_unref (mp4->indexes);
  g_array_unref (mp4->defaults);
}
