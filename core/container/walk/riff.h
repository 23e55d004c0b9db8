/* What WAV and AVI share. A RIFF or a LIST goes by the name of its type. */
#pragma once

#include "container/walk/elements.h"

extern const TkSyntax tk_riff_syntax;

/* Checks a WAVEFORMATEX, of which FFmpeg and other players read different fields. */
void tk_riff_check_sound (const TkElement *format);
