/* Puts the packets of one stream into the canonical form of docs/format.md. */
#pragma once

#include "pictures.h"

typedef struct {
  const TkInput *input;
  const TkFrameTaker *taker;
  GPtrArray *formats; /* see tk_pictures_list_formats() */
  TkRemarks *notes;   /* or NULL */
} TkDemuxJob;

typedef struct _TkStream TkStream;

TkStream *tk_stream_new (
    const AVFormatContext *container, int index, TkDemuxJob *job, GError **error);
void tk_stream_free (TkStream *stream);

/* Sets no error where the taker fails. */
gboolean tk_stream_give (TkStream *stream, AVPacket *packet, GError **error);
