#include "frames.h"

/* WAV has no place for GStreamer's second channel of effects, so the side channels move down. */
#define SPEAKERS_IN_COMMON 0x1FF
#define SIDE_SPEAKERS 0xC00
#define OTHER_SPEAKERS 0x80000000U

#define MAX_AAC_CONFIG_SIZE 512

static guint32
to_speakers (guint64 mask)
{
  return mask & ~(guint64) (SPEAKERS_IN_COMMON | SIDE_SPEAKERS)
      ? OTHER_SPEAKERS
      : (guint32) ((mask & SPEAKERS_IN_COMMON) | (mask & SIDE_SPEAKERS) >> 1);
}

static void
read_colours (TkTraits *traits, const GstStructure *caps)
{
  const char *name = gst_structure_get_string (caps, "colorimetry");
  GstVideoColorimetry colours;

  if (!name || !gst_video_colorimetry_from_string (&colours, name))
    return;
  tk_traits_set_colours (traits, (int) gst_video_color_matrix_to_iso (colours.matrix),
      (int) gst_video_color_primaries_to_iso (colours.primaries),
      (int) gst_video_transfer_function_to_iso (colours.transfer));
  if (colours.range != GST_VIDEO_COLOR_RANGE_UNKNOWN)
    traits->values[TK_TRAIT_RANGE] = colours.range == GST_VIDEO_COLOR_RANGE_0_255 ? 2 : 1;
}

void
gst_tree_keccak_traits_from_caps (TkTraits *traits, const GstStructure *caps)
{
  int width, height;
  guint64 mask;
  g_autoptr (GstBuffer) config = NULL;

  *traits = (TkTraits){ { 0 } };
  if (gst_structure_get_int (caps, "width", &width) &&
      gst_structure_get_int (caps, "height", &height)) {
    traits->values[TK_TRAIT_WIDTH] = (guint32) MAX (width, 0);
    traits->values[TK_TRAIT_HEIGHT] = (guint32) MAX (height, 0);
  }
  if (gst_structure_get_fraction (caps, "pixel-aspect-ratio", &width, &height))
    tk_traits_set_aspect (traits, width, height);
  read_colours (traits, caps);
  traits->values[TK_TRAIT_FIELDS] = gst_structure_has_field (caps, "interlace-mode") &&
      g_strcmp0 (gst_structure_get_string (caps, "interlace-mode"), "progressive") != 0;
  if (gst_structure_has_name (caps, "audio/x-raw") &&
      gst_structure_get (caps, "channel-mask", GST_TYPE_BITMASK, &mask, NULL))
    traits->values[TK_TRAIT_SPEAKERS] = to_speakers (mask);
  if (gst_structure_has_name (caps, "audio/mpeg") &&
      gst_structure_get (caps, "codec_data", GST_TYPE_BUFFER, &config, NULL)) {
    guint8 bytes[MAX_AAC_CONFIG_SIZE];

    tk_traits_set_sbr (traits, bytes, gst_buffer_extract (config, 0, bytes, sizeof bytes));
  }
}
