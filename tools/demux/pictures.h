/* Decodes lossless video, whose frames are covered as raw ones. */
#pragma once

#include "verify/demuxer.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

typedef struct _TkPictures TkPictures;

/* The format that each track of raw video in @manifest starts with. NULL where that is. */
GPtrArray *tk_pictures_list_formats (const TkManifest *manifest);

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
