#include "context/context.h"

gboolean
tk_name_is_legal (const char *name)
{
  const gsize length = strspn (name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.");

  return length > 0 && length <= TK_MAX_NAME_LENGTH && !name[length];
}

/* Empty text is refused since it mostly comes from a variable that was not set. */
const char *
tk_text_find_fault (const char *text)
{
  if (!text || !*text)
    return "is empty";
  if (strnlen (text, TK_MAX_TEXT_SIZE + 1) > TK_MAX_TEXT_SIZE)
    return "has more than " G_STRINGIFY (TK_MAX_TEXT_SIZE) " bytes";
  return g_utf8_validate (text, -1, NULL) ? NULL : "is not UTF-8";
}

gboolean
tk_texts_are_equal (const char *a, const char *b)
{
  g_autofree char *left = g_utf8_normalize (a, -1, G_NORMALIZE_NFC);
  g_autofree char *right = g_utf8_normalize (b, -1, G_NORMALIZE_NFC);

  return left && right && g_str_equal (left, right);
}

/* No error repeats a value, since that may name a patient, and end in a log. */
static gboolean
add_field (TkContext *context, guint number, const char *pair, GError **error)
{
  const char *sign = strchr (pair, '=');
  const char *name = context->names[number] = g_strndup (pair, sign ? (gsize) (sign - pair) : 0);

  if (!sign)
    return tk_fail (error, TK_ERROR_INVALID, "A field is given as NAME=VALUE");
  if (!tk_name_is_legal (name))
    return tk_fail (error, TK_ERROR_INVALID,
        "The name of a field has 1 to %d ASCII letters, digits, \"-\", \"_\" or \".\", which "
        "\"%.64s\" has not",
        TK_MAX_NAME_LENGTH, name);
  for (guint i = 0; i < number; i++)
    if (g_ascii_strcasecmp (context->names[i], name) == 0)
      return tk_fail (error, TK_ERROR_INVALID, "The field \"%s\" is given twice", name);

  const char *fault = tk_text_find_fault (sign + 1);
  context->values[number] = g_strdup (sign + 1);
  return !fault || tk_fail (error, TK_ERROR_INVALID, "The value of \"%s\" %s", name, fault);
}

TkContext *
tk_context_new (char *const *pairs, const TkLink *link, GError **error)
{
  const guint count = pairs ? g_strv_length ((GStrv) pairs) : 0;
  g_autoptr (TkContext) context = g_atomic_rc_box_new0 (TkContext);

  context->names = g_new0 (char *, count + 1);
  context->values = g_new0 (char *, count + 1);
  context->has_link = link != NULL;
  if (link)
    context->link = *link;

  gboolean ok = count <= TK_MAX_FIELDS ||
      tk_fail (error, TK_ERROR_INVALID, "There are more than %d fields", TK_MAX_FIELDS);
  for (guint i = 0; ok && i < count; i++)
    ok = add_field (context, i, pairs[i], error);
  return ok ? g_steal_pointer (&context) : NULL;
}

TkContext *
tk_context_ref (TkContext *context)
{
  return context ? g_atomic_rc_box_acquire (context) : NULL;
}

static void
clear (gpointer context)
{
  g_strfreev (((TkContext *) context)->names);
  g_strfreev (((TkContext *) context)->values);
}

void
tk_context_unref (TkContext *context)
{
  if (context)
    g_atomic_rc_box_release_full (context, clear);
}
