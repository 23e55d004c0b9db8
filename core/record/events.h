/* What a recorder tells its owner. */
#pragma once

#include "context/values.h"
#include "hash/backend.h"
#include "manifest/claims.h"

typedef enum {
  TK_EVENT_HEADER,
  TK_EVENT_SEGMENT,
  TK_EVENT_REWRITE,
  TK_EVENT_MARKER,
  TK_EVENT_SEAL,
  TK_EVENT_SET_SEAL,
  TK_EVENT_BACKEND,  /* the GPU takes over, or turns out not to be there */
  TK_EVENT_FAILOVER, /* the GPU has failed, and the CPU carries on */
  TK_EVENT_WARNING,  /* something is not signed or not kept, and the recording goes on */
  TK_EVENT_ERROR,    /* at most one; the recording gets no seal after it */
} TkEventType;

typedef struct {
  TkEventType type;
  const TkSegment *segment; /* of a segment or a rewrite */
  const char *hashed_by;    /* of a segment: the name of that back end */
  const TkSeal *seal;
  const TkMarker *marker;
  const TkDigest *receipt; /* of the line that says so, which is durable by now */
  const char *lines;       /* as from tk_chain_latest(); NULL for those of a set */
  const char *path;        /* of a part or of a set's manifest, with their seals */

  /* With the seal of a part: its number, and the receipt of the set's line that closes it. */
  guint64 part;
  const TkDigest *set_receipt;

  const GError *error;
  const TkBackend *backend; /* that carries on */
} TkEvent;

/* Called from the recorder's thread, but for a back end, a failure or a set's seal from any. */
typedef struct {
  void (*notify) (const TkEvent *event, gpointer data);
  gpointer data;
} TkListener;

static inline void
tk_listener_tell (const TkListener *listener, TkEvent event)
{
  listener->notify (&event, listener->data);
}

/* For what tk_chain_warning() gives, which may be NULL. */
static inline void
tk_listener_warn_of_token (const TkListener *listener, const GError *cause, gboolean is_seal)
{
  g_autoptr (GError) warning = cause
      ? g_error_new (cause->domain, cause->code, "%s; %s", cause->message,
            is_seal ? "the seal is not signed" : "recording goes on, and is signed when it answers")
      : NULL;

  if (warning)
    tk_listener_tell (listener, (TkEvent){ TK_EVENT_WARNING, .error = warning });
}
