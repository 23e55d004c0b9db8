#include "context/clock.h"

#include <time.h>

/* NTP slews both clocks alike, and steps the one only where it is off by more than this. */
#define LEAST_STEP (100 * G_TIME_SPAN_MILLISECOND)

static gint64
read_clock (clockid_t which)
{
  struct timespec now = { 0 };

  clock_gettime (which, &now);
  return now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

static gpointer
note_start (gpointer start)
{
  *(gint64 *) start = read_clock (CLOCK_BOOTTIME);
  return start;
}

/* The monotonic clock stands still while a laptop sleeps, which would look like a step. So would a
 * thread that is held up between the two clocks. */
TkReading
tk_clock_read (void)
{
  static GOnce once = G_ONCE_INIT;
  static gint64 start;
  const gint64 since = *(const gint64 *) g_once (&once, note_start, &start);
  TkReading reading;

  do {
    reading.steady = read_clock (CLOCK_BOOTTIME) - since;
    reading.wall = MAX (read_clock (CLOCK_REALTIME), 0);
  } while (read_clock (CLOCK_BOOTTIME) - since - reading.steady > LEAST_STEP / 4);
  return reading;
}

void
tk_clock_log_add (TkClockLog *log, TkReading reading, gint64 time)
{
  const gint64 change = (reading.wall - log->last.wall) - (reading.steady - log->last.steady);

  if (reading.wall == 0 || reading.steady < log->last.steady)
    return;
  if (log->first.wall == 0) {
    log->first = reading;
  } else if (ABS (change) > LEAST_STEP) {
    if (!log->steps)
      log->steps = g_array_new (FALSE, FALSE, sizeof (TkClockStep));
    g_array_append_vals (log->steps, &(TkClockStep){ time, reading.wall, change }, 1);
  }
  log->last = reading;
}

void
tk_clock_log_clear (TkClockLog *log)
{
  g_clear_pointer (&log->steps, g_array_unref);
}
