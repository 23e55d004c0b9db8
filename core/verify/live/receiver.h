/* Takes the records of a call, which are the lines of its manifest as they come over a network. The
 * first may have been missed and any may be lost, so each stands on its own signature and not on
 * the chain. */
#pragma once

#include "manifest/manifest.h"
#include "verify/weigh.h"

/* What the records say. All is valid only during the call. */
typedef struct {
  void (*begin) (const char *recording, const TkShape *shape, gpointer data);
  void (*segment) (const TkSegment *segment, gpointer data);
  /* @is_whole: each segment of the recording has been told. */
  void (*seal) (const TkSeal *seal, gboolean is_whole, gpointer data);
  void (*fault) (const char *sentence, gpointer data);
  gpointer data;
} TkRecordListener;

typedef struct _TkReceiver TkReceiver;

/* With @trust, which stays the caller's, only records that it vouches for are told. */
TkReceiver *tk_receiver_new (const TkTrust *trust, const TkRecordListener *listener);
void tk_receiver_free (TkReceiver *receiver);

/* Takes any piece of the text. Fails for records that this version cannot use. */
gboolean tk_receiver_take (TkReceiver *receiver, const char *text, gsize size, GError **error);
gboolean tk_receiver_end (TkReceiver *receiver, GError **error);

/* Tells @listener the same from the sender's manifest. Returns that, or NULL where it cannot be
 * used at all. */
TkManifest *tk_receive_manifest (
    const char *path, TkTrust *trust, const TkRecordListener *listener, GError **error);
