/* An LD_PRELOAD library that sets the wall clock ahead by CLOCK_AHEAD seconds. A program can step
 * it while it runs, through the variable clock_ahead. The steady clocks stay as they are. */

#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#pragma GCC visibility push(default)

_Atomic long clock_ahead;

__attribute__ ((constructor)) static void
start (void)
{
  const char *seconds = getenv ("CLOCK_AHEAD");

  clock_ahead = seconds ? strtol (seconds, NULL, 10) : 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved. */
int
clock_gettime (clockid_t which, struct timespec *now)
{
  const int status = (int) syscall (SYS_clock_gettime, which, now);

  if (status == 0 && which == CLOCK_REALTIME)
    now->tv_sec += clock_ahead;
  return status;
}

int
gettimeofday (struct timeval *restrict now, void *restrict zone)
{
  struct timespec exact = { 0 };

  clock_gettime (CLOCK_REALTIME, &exact);
  *now = (struct timeval){ exact.tv_sec, exact.tv_nsec / 1000 };
  return 0;
}

time_t
time (time_t *seconds)
{
  struct timespec now = { 0 };

  clock_gettime (CLOCK_REALTIME, &now);
  if (seconds)
    *seconds = now.tv_sec;
  return now.tv_sec;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
