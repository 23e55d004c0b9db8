/* Hash functions for a GHashTable whose keys come from a manifest. It is easy to list a million
 * keys that GLib's own put in one bucket, and then reading them takes days. */
#pragma once

#include <glib.h>

/* In place of g_str_hash(), g_int64_hash() and g_direct_hash(). */
guint tk_str_hash (gconstpointer string);
guint tk_int64_hash (gconstpointer integer);
guint tk_direct_hash (gconstpointer pointer);
