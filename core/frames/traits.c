#include "frames/traits.h"

#include "frames/bits.h"

#define UNSPECIFIED 2

#define BT709 1
#define BT470 5
#define BT601 6

#define LIMITED_RANGE 1
#define MAX_SD_HEIGHT 576

/* Bits for the codes of standard video, which players show alike. */
#define USUAL_PRIMARIES (1 << 0 | 1 << 1 | 1 << 4 | 1 << 5 | 1 << 6 | 1 << 7)
#define USUAL_TRANSFERS (USUAL_PRIMARIES | 1 << 13 | 1 << 14 | 1 << 15)

#define AAC_SBR 5
#define AAC_PS 29
#define AAC_EXTENSION_SYNC 0x2B7
#define AAC_INDICES_AN_OCTAVE 3

enum {
  SBR_ABSENT = 1,
  SBR_PRESENT,
  SBR_AT_ODD_RATE, /* plus the index of that rate */
};

const char *const tk_trait_names[TK_TRAITS] = { "width", "height", "aspect", "matrix", "primaries",
  "transfer", "range", "speakers", "cover", "fields", "sbr" };

void
tk_traits_set_aspect (TkTraits *traits, int width, int height)
{
  if (width > 0 && height > 0)
    traits->values[TK_TRAIT_ASPECT] =
        (guint32) CLAMP (((gint64) width * TK_SQUARE + height / 2) / height, 1, G_MAXINT32);
}

void
tk_traits_set_colours (TkTraits *traits, int matrix, int primaries, int transfer)
{
  traits->values[TK_TRAIT_MATRIX] = matrix == 0 ? TK_RGB_MATRIX
      : matrix == UNSPECIFIED                   ? 0
                                                : (guint32) matrix;
  traits->values[TK_TRAIT_PRIMARIES] = primaries == UNSPECIFIED ? 0 : (guint32) primaries;
  traits->values[TK_TRAIT_TRANSFER] = transfer == UNSPECIFIED ? 0 : (guint32) transfer;
}

/* It is told by the type of object, or after a sync word that decoders look for at any bit. */
void
tk_traits_set_sbr (TkTraits *traits, const guint8 *config, gsize size)
{
  TkBits bits = { config, size };
  const guint object = tk_bits_read (&bits, 5), rate = tk_bits_read (&bits, 4);
  gboolean is_present = object == AAC_SBR || object == AAC_PS;

  tk_bits_read (&bits, 4);
  for (guint word = 0; !is_present && word != (AAC_EXTENSION_SYNC << 5 | AAC_SBR);) {
    word = (word << 1 | tk_bits_read (&bits, 1)) & 0xFFFF;
    if (bits.ended)
      return;
  }
  is_present = is_present || tk_bits_read (&bits, 1);

  const guint own = tk_bits_read (&bits, 4);
  traits->values[TK_TRAIT_SBR] = !is_present               ? SBR_ABSENT
      : own == rate || own + AAC_INDICES_AN_OCTAVE == rate ? SBR_PRESENT
                                                           : SBR_AT_ODD_RATE + own;
}

/* The value that a player goes by, and one value for all that look the same. */
static guint32
resolve (TkTrait trait, const TkTraits *stated, const TkTraits *own)
{
  const guint32 value = stated->values[trait] ? stated->values[trait] : own->values[trait];

  switch (trait) {
    case TK_TRAIT_ASPECT:
      return value ? value : TK_SQUARE;
    case TK_TRAIT_MATRIX:
      if (value == 0)
        return resolve (TK_TRAIT_HEIGHT, stated, own) > MAX_SD_HEIGHT ? BT709 : BT601;
      return value == BT470 ? BT601 : value;
    case TK_TRAIT_PRIMARIES:
      return value < 32 && USUAL_PRIMARIES >> value & 1 ? BT709 : value;
    case TK_TRAIT_TRANSFER:
      return value < 32 && USUAL_TRANSFERS >> value & 1 ? BT709 : value;
    case TK_TRAIT_RANGE:
      return value ? value : LIMITED_RANGE;
    default:
      return value;
  }
}

static gboolean
agree (TkTrait trait, const TkTraits *listed, const TkTraits *stated, const TkTraits *own)
{
  const guint32 before = resolve (trait, listed, own), now = resolve (trait, stated, own);

  /* Matroska gives a shape in whole pixels. */
  if (trait == TK_TRAIT_ASPECT)
    return MAX (before, now) - MIN (before, now) <= before / 100;
  if (trait == TK_TRAIT_WIDTH || trait == TK_TRAIT_HEIGHT)
    return before == now || before == 0 || now == 0 || stated->values[trait] == own->values[trait];

  /* Where nothing is said, a decoder plays the high band if it finds one. */
  if (trait == TK_TRAIT_SBR)
    return before == now || (now == 0 && before <= SBR_PRESENT) ||
        (before == 0 && now == SBR_PRESENT);

  /* Packets that say what their colours are need no container to repeat that, and one that
   * does is right. */
  const gboolean is_colour = trait >= TK_TRAIT_MATRIX && trait <= TK_TRAIT_RANGE;
  return before == now || (is_colour && own->values[trait] && now == resolve (trait, own, own));
}

TkTrait
tk_traits_find_change (const TkTraits *listed, const TkTraits *stated, const TkTraits *own)
{
  TkTrait trait = 0;

  while (trait < TK_TRAITS && agree (trait, listed, stated, own))
    trait++;
  return trait;
}
