/* The public library has its own copy of this file, and of error.c. */
#include "treekeccak-gio.h"

const char *
tk_verdict_get_name (TkVerdict verdict)
{
  static const char *const names[] = { "intact", "modified", "unreadable", "incomplete" };

  return (gsize) verdict < G_N_ELEMENTS (names) ? names[verdict] : NULL;
}

TkVerdict
tk_verdict_worse (TkVerdict a, TkVerdict b)
{
  return a == TK_VERDICT_INTACT || b == TK_VERDICT_INTACT ? MAX (a, b) : MIN (a, b);
}
