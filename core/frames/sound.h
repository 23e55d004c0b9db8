/* The formats of Opus and AAC, and how long their packets last. */
#pragma once

#include "frames/canon.h"
#include "frames/formats.h"
#include "frames/pieces.h"

typedef struct {
  gboolean is_opus;
  gboolean has_adts;
  char format[TK_MAX_FORMAT_LENGTH + 1];

  gint64 frame_length; /* of AAC, in microseconds; or 0 */
  guint channels;      /* of Opus */
  char opus_rest[96];  /* of its format */
} TkSound;

void tk_sound_configure (TkSound *sound, const TkCoding *coding);

/* Takes any ADTS header off @piece, and gives @unit its format and its length. */
void tk_sound_describe (TkSound *sound, TkPiece *piece, TkFrames *unit);
