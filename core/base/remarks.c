#include "base/remarks.h"

void
tk_remarks_add (TkRemarks *remarks, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  if (remarks->total++ < TK_MAX_REMARKS)
    remarks->sentences[remarks->total - 1] = g_strdup_vprintf (format, arguments);
  va_end (arguments);
}

void
tk_remarks_extend (TkRemarks *remarks, const TkRemarks *more)
{
  const guint64 total = remarks->total + more->total;

  for (char *const *sentence = more->sentences; *sentence; sentence++)
    tk_remarks_add (remarks, "%s", *sentence);
  remarks->total = total;
}

void
tk_remarks_clear (TkRemarks *remarks)
{
  for (char **sentence = remarks->sentences; *sentence; sentence++)
    g_clear_pointer (sentence, g_free);
  remarks->total = 0;
}
