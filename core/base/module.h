/* Heavy libraries sit in modules, which are loaded on first use and never unloaded. */
#pragma once

#include <glib.h>

/* The symbol @name of the module in the file @module, which is for @library. */
void *tk_module_find (const char *library, const char *module, const char *name, GError **error);
