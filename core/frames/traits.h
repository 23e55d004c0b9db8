/* The traits of a track: what its container or its caps say of how its frames are to be shown.
 * Players obey them, and they are no part of any packet, so a manifest lists them. */
#pragma once

#include <glib.h>

typedef enum {
  TK_TRAIT_WIDTH,
  TK_TRAIT_HEIGHT,
  TK_TRAIT_ASPECT, /* of a pixel, where TK_SQUARE is 1:1 */
  TK_TRAIT_MATRIX, /* these three are codes of ITU-T H.273 */
  TK_TRAIT_PRIMARIES,
  TK_TRAIT_TRANSFER,
  TK_TRAIT_RANGE,    /* 1 is limited, and 2 is full */
  TK_TRAIT_SPEAKERS, /* a mask as in WAV, for sound that does not say that itself */
  TK_TRAIT_COVER,    /* 1 for a picture that is attached to the file, and is no video */
  TK_TRAIT_FIELDS,   /* 1 for interlaced video */
  TK_TRAIT_SBR,      /* what the header of AAC says of its high band, which ADTS cannot say */
  TK_TRAITS,
} TkTrait;

#define TK_SQUARE 10000

/* H.273 has 0 for the matrix of RGB, which here means that none is stated. */
#define TK_RGB_MATRIX 256

/* A trait is 0 where it is not stated. */
typedef struct {
  guint32 values[TK_TRAITS];
} TkTraits;

/* As in a manifest. */
extern const char *const tk_trait_names[TK_TRAITS];

void tk_traits_set_aspect (TkTraits *traits, int width, int height);

/* Takes the codes of H.273, of which 2 is "unspecified". */
void tk_traits_set_colours (TkTraits *traits, int matrix, int primaries, int transfer);

/* Takes an AudioSpecificConfig. */
void tk_traits_set_sbr (TkTraits *traits, const guint8 *config, gsize size);

/* The first trait by which @stated would be shown otherwise than @listed, or TK_TRAITS for none.
 * @own is what the packets say themselves, which holds where a container is silent. */
TkTrait tk_traits_find_change (const TkTraits *listed, const TkTraits *stated, const TkTraits *own);
