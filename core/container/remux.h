/* Which packets of a container are to be written to a new one, and how they are to be shown there.
 */
#pragma once

#include "base/output.h"
#include "frames/traits.h"

typedef struct {
  guint64 number; /* in its stream */
  gint64 time;    /* what lies before 0 is hidden, where the container can do that */
  gboolean is_entry;
  gint64 kept_from, kept_end; /* where only some of its samples are wanted; else 0 */
} TkChosenPacket;

typedef struct {
  guint stream;
  GArray *packets; /* of TkChosenPacket, in order, and not empty */
  gint64 end;      /* of the latest of them */
  TkTraits traits;
  const char *orientation; /* or NULL */
  gboolean is_optional;    /* it is left out where the container cannot hold it */
} TkChosenStream;

typedef struct {
  const char *muxer; /* FFmpeg's name */
  GArray *streams;   /* of TkChosenStream */
  TkOutput *output;
} TkRemuxPlan;
