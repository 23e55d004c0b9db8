/* Gets the frames out of a container, with FFmpeg in a module that is loaded on first use. */
#pragma once

#include "base/input.h"
#include "base/remarks.h"
#include "container/remux.h"
#include "container/structure.h"
#include "frames/frames.h"

typedef enum {
  TK_DEMUXED_ALL,
  TK_DEMUXED_PART,    /* the container is damaged from some place on */
  TK_DEMUXED_NOTHING, /* it is no container that is known */
  TK_DEMUXED_UNABLE,  /* with an error: there is nothing to read containers with */
  TK_DEMUXED_FAILED,  /* with an error, unless it was the taker that stopped */
} TkDemuxed;

/* A stream can have more than one canonical form, and a manifest is checked in that of its writer.
 */
typedef enum {
  TK_FORMS_OF_SEAL,       /* which leave out all that a muxer may rewrite */
  TK_FORMS_OF_FILTER,     /* which can be had from GStreamer's buffers too */
  TK_FORMS_OF_FIRST_SEAL, /* these two are of manifests that list no traits */
  TK_FORMS_OF_FIRST_FILTER,
} TkForms;

/* What a check needs to know of a container, beside its frames. */
typedef struct {
  TkStructure *structure;
  TkTraits own[TK_MAX_TRACKS];       /* what the first packet of each stream says of itself */
  gint64 head_starts[TK_MAX_TRACKS]; /* as in TkDeclaredTrack */
} TkAccount;

/* Hears which bytes of a file play at which time. The times have any start. */
typedef struct {
  void (*take) (TkRange bytes, TkPeriod time, gboolean is_hidden, gpointer data);
  gpointer data;
} TkLocator;

typedef struct {
  TkInput *input;
  /* It gets all frames. Their track is the number of their stream, and their times have any start.
   */
  TkFrameTaker taker;
  /* The formats of raw video to decode lossless streams to. NULL takes any, and an empty list none.
   */
  GPtrArray *formats;
  TkRemarks *notes; /* on what is odd in the container; or NULL */
  TkForms forms;
  GPtrArray *listed;  /* the manifest's formats of sound, and its opaque ones; or NULL */
  TkAccount *account; /* to be filled in; or NULL */

  /* With this, the packets go to a new container and the taker gets none. */
  const TkRemuxPlan *remux;
  TkLocator locator; /* and so with this */

  TkSieve sieve;
} TkDemuxJob;

typedef TkDemuxed (*TkDemuxFunction) (const TkDemuxJob *job, GError **error);

TkDemuxed tk_demux (const TkDemuxJob *job, GError **error);
