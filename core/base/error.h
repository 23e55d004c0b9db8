/* Setting a GError, and making a struct, each in one expression. */
#pragma once

#include "treekeccak.h"

/* A new struct, with the members that an initializer would give it. */
#define TK_NEW(type, ...) ((type *) g_memdup2 (&(type){ __VA_ARGS__ }, sizeof (type)))

/* Returns FALSE, as the next does. */
gboolean tk_fail (GError **error, TkError code, const char *format, ...) G_GNUC_PRINTF (3, 4);

/* The message is: Cannot @action "@path": and then the reason. */
gboolean tk_fail_to (GError **error, TkError code, const char *action, const char *path,
    const char *format, ...) G_GNUC_PRINTF (5, 6);

/* Copies @failure to @error unless it is NULL, and returns whether it is. */
gboolean tk_pass_on (GError **error, const GError *failure);
