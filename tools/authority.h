/* Asks a timestamp authority over HTTP or HTTPS (RFC 3161, section 3.4). */
#pragma once

#include <glib.h>

/* Gives up after @seconds. It heeds http_proxy, https_proxy and no_proxy, and follows no redirect.
 */
GBytes *tk_authority_ask (const char *url, GBytes *request, int seconds, GError **error);
