#include "terminal.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static GMutex lock;
static atomic_bool has_drawn;

static gboolean
takes_escapes (int fd)
{
  const char *name = g_getenv ("TERM");

  return isatty (fd) && name && *name && !g_str_equal (name, "dumb");
}

char *
tk_terminal_paint (const char *word, TkColor color)
{
  const char *refusal = g_getenv ("NO_COLOR");

  return (refusal && *refusal) || !*word || !takes_escapes (STDOUT_FILENO)
      ? g_strdup (word)
      : g_strdup_printf ("\033[1;%dm%s\033[0m", color, word);
}

gboolean
tk_terminal_has_status (void)
{
  struct stat out;

  return takes_escapes (STDERR_FILENO) && fstat (STDOUT_FILENO, &out) == 0 &&
      !S_ISFIFO (out.st_mode) && !S_ISSOCK (out.st_mode);
}

void
tk_terminal_set_status (const char *text)
{
  const pid_t foreground = tcgetpgrp (STDERR_FILENO);
  struct winsize window = { 0 };

  if (foreground > 0 && foreground != getpgrp ())
    return;

  /* A line that wraps could not be erased. */
  (void) ioctl (STDERR_FILENO, TIOCGWINSZ, &window);
  g_mutex_lock (&lock);
  has_drawn = TRUE;
  (void) fprintf (stderr, ERASE_LINE "%.*s", window.ws_col - 1, text);
  g_mutex_unlock (&lock);
}

void
tk_terminal_erase_status (void)
{
  if (atomic_exchange (&has_drawn, FALSE) &&
      write (STDERR_FILENO, ERASE_LINE, sizeof ERASE_LINE - 1) < 0)
    has_drawn = TRUE;
}

void
tk_terminal_begin_lines (void)
{
  g_mutex_lock (&lock);
  tk_terminal_erase_status ();
}

void
tk_terminal_end_lines (void)
{
  (void) fflush (stdout);
  g_mutex_unlock (&lock);
}
