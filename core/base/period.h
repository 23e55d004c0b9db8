/* Stretches of time and of bytes, and their limits. */
#pragma once

#include <glib.h>

/* The limit of every offset, size and time, since JSON readers keep larger numbers inexactly. */
#define TK_MAX_INTEGER (((gint64) 1 << 53) - 1)

#define TK_DEFAULT_SEGMENT_DURATION (2 * G_TIME_SPAN_SECOND)
#define TK_DEFAULT_SEGMENT_SIZE ((guint64) 32 << 20)
#define TK_MAX_SEGMENT_SIZE ((guint64) 1 << 30)

#define TK_NO_TIME ((gint64) - 1)
#define TK_NO_PERIOD ((TkPeriod){ TK_NO_TIME, TK_NO_TIME })

/* Containers round times to the millisecond, so times that are this close count as equal. */
#define TK_TIME_SLACK 1000

/* Stream time in microseconds. Either both ends are known or neither is. */
typedef struct {
  gint64 start;
  gint64 end;
} TkPeriod;

typedef struct {
  guint64 offset;
  guint64 size;
} TkRange;

/* For sorting an array of gint64, or of anything that starts with one. */
int tk_integers_compare (gconstpointer a, gconstpointer b);

/* Widens @period to hold @other. */
void tk_period_include (TkPeriod *period, TkPeriod other);

/* Whether a segment of that @time has anything in @period. */
gboolean tk_period_overlaps (TkPeriod time, TkPeriod period);

/* Sorts an array of TkRange, and joins those that touch. */
void tk_ranges_merge (GArray *ranges);
