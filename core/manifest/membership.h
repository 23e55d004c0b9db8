/* Which set a recording says that it is a part of. */
#pragma once

#include "manifest/json.h"
#include "manifest/records.h"

/* A header without both fields, well typed, is that of a recording which stands alone. */
TkMembership tk_membership_from_header (const json_t *header);

/* Reads no more than the header. Fails where there is none at @manifest_path. */
gboolean tk_membership_peek (const char *manifest_path, TkMembership *membership);
