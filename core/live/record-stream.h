/* Reads the lines of a manifest as they come over a network, where the first may have been missed
 * and any may be lost. Each line stands on its own signature, and not on the chain. */
#pragma once

#include "evidence/trust.h"
#include "hash/shape.h"
#include "manifest/records.h"

/* What a line said. All is valid only during the call. */
typedef struct {
  void (*begin) (const char *recording, const TkShape *shape, gpointer data);
  void (*segment) (const TkSegment *segment, gpointer data);
  /* @is_whole: each segment of the recording has been told. */
  void (*seal) (const TkSeal *seal, gboolean is_whole, gpointer data);
  void (*fault) (const char *sentence, gpointer data);
  gpointer data;
} TkRecordListener;

typedef struct _TkRecordStream TkRecordStream;

/* With @trust, which stays the caller's, only lines that it vouches for are told. */
TkRecordStream *tk_record_stream_new (const TkTrust *trust, const TkRecordListener *listener);
void tk_record_stream_free (TkRecordStream *stream);

/* Takes any piece of the text. Fails for records that this version cannot use. */
gboolean tk_record_stream_take (
    TkRecordStream *stream, const char *text, gsize size, GError **error);
gboolean tk_record_stream_end (TkRecordStream *stream, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkRecordStream, tk_record_stream_free)
