#include "base/output.h"
#include "process.h"
#include "terminal.h"

#include <signal.h>

/* It dies of the signal itself: that is no verdict, and a shell's loop stops too. */
static void
take_signal (int number)
{
  tk_draft_remove_all ();
  tk_terminal_erase_status ();
  (void) signal (number, SIG_DFL);
  (void) raise (number);
}

void
tk_interrupt_prepare (void)
{
  static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };
  struct sigaction action = { .sa_handler = take_signal }, before;

  sigfillset (&action.sa_mask);
  /* What nohup or a shell has us ignore stays so. */
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    if (sigaction (numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
      (void) sigaction (numbers[i], &action, NULL);
}
