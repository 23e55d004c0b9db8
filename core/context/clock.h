/* The recorder's own clock. It can be set, so a steady one is read with it, and shows any step. */
#pragma once

#include <glib.h>

/* In microseconds. All zeros is none. */
typedef struct {
  gint64 wall;   /* since 1970 */
  gint64 steady; /* since the process first read it */
} TkReading;

TkReading tk_clock_read (void);

typedef struct {
  gint64 time;   /* in the stream, of the first reading after it; or TK_NO_TIME */
  gint64 wall;   /* of that reading */
  gint64 change; /* below 0 where the clock was set back */
} TkClockStep;

/* What a run of readings comes to. All zeros is one without any. */
typedef struct {
  TkReading first, last;
  GArray *steps; /* of TkClockStep; or NULL */
} TkClockLog;

/* A reading that is none, or older than the last, is passed over. */
void tk_clock_log_add (TkClockLog *log, TkReading reading, gint64 time);
void tk_clock_log_clear (TkClockLog *log);
