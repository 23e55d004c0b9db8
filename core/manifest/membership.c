#include "manifest/membership.h"

#include "input.h"
#include "manifest/fields.h"
#include "manifest/parser.h"

TkMembership
tk_membership_from_header (const json_t *header)
{
  TkFields fields = { header, NULL };
  TkMembership membership = { .index = tk_fields_integer (&fields, "part") };

  g_strlcpy (membership.set, tk_fields_uuid (&fields, "set"), sizeof membership.set);
  return fields.bad ? (TkMembership){ 0 } : membership;
}

gboolean
tk_membership_peek (const char *manifest_path, TkMembership *membership)
{
  g_autoptr (TkInput) input = tk_input_open (manifest_path, NULL);
  g_autoptr (json_t) header = input ? tk_parse_first_line (input->fd) : NULL;

  *membership = tk_membership_from_header (header);
  return g_str_equal (tk_fields_string (&(TkFields){ header, NULL }, "type"), "header");
}
