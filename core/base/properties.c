#include "base/properties.h"

#include <gobject/gvaluecollector.h>

void
tk_property_set (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  gpointer member = G_STRUCT_MEMBER_P (object, id);

  if (G_VALUE_HOLDS_STRING (value))
    g_free (*(char **) member);
  else if (G_VALUE_HOLDS_BOXED (value) && *(gpointer *) member)
    g_boxed_free (G_VALUE_TYPE (value), *(gpointer *) member);
  /* This is how g_object_get() stores a copy of any value. */
  g_free (g_type_value_table_peek (G_VALUE_TYPE (value))
              ->lcopy_value (value, 1, &(GTypeCValue){ .v_pointer = member }, 0));
}

static void
collect (GValue *value, ...)
{
  g_autofree char *failure = NULL;
  va_list arguments;

  va_start (arguments, value);
  G_VALUE_COLLECT (value, arguments, 0, &failure);
  va_end (arguments);
}

void
tk_property_get (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  if (G_VALUE_HOLDS_INT64 (value) || G_VALUE_HOLDS_UINT64 (value))
    collect (value, G_STRUCT_MEMBER (gint64, object, id));
  else if (g_value_fits_pointer (value))
    collect (value, G_STRUCT_MEMBER (gpointer, object, id));
  else
    collect (value, G_STRUCT_MEMBER (int, object, id));
}
