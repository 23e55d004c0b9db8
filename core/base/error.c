#include "base/error.h"

/* G_DEFINE_QUARK() would cache it without a lock. */
GQuark
tk_error_quark (void)
{
  return g_quark_from_static_string ("tk_error");
}

gboolean
tk_fail (GError **error, TkError code, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (error, g_error_new_valist (TK_ERROR, (int) code, format, arguments));
  va_end (arguments);
  return FALSE;
}

gboolean
tk_fail_to (
    GError **error, TkError code, const char *action, const char *path, const char *format, ...)
{
  g_autofree char *name = g_filename_display_name (path);
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *reason = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return tk_fail (error, code, "Cannot %s \"%s\": %s", action, name, reason);
}

gboolean
tk_pass_on (GError **error, const GError *failure)
{
  if (failure)
    g_propagate_error (error, g_error_copy (failure));
  return !failure;
}
