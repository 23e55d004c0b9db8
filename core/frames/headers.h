/* The headers of codecs that have no canonical form of their own. Muxers rewrite parts of these
 * that no decoder reads, or move them between the container and the stream. */
#pragma once

#include "base/digest.h"
#include "frames/formats.h"

typedef enum {
  TK_HEADERS_NONE,  /* each packet says all that a decoder needs */
  TK_HEADERS_XIPH,  /* three, of which the second is a comment */
  TK_HEADERS_MPEG2, /* in these two they may also lead a packet, up to its first picture */
  TK_HEADERS_MPEG4,
} TkHeaderKind;

/* The headers that are in force. All zeros is a stream that has had none. */
typedef struct {
  TkHeaderKind kind;
  gboolean is_known;
  TkDigest digest;
  GBytes *config; /* until the first packet shows whether it has the same */
} TkHeaders;

/* Fails only where libcrypto does, as the next one does. */
gboolean tk_headers_configure (
    TkHeaders *headers, TkHeaderKind kind, const guint8 *config, gsize size, GError **error);

/* Takes the headers off the start of @packet, if it has any. */
gboolean tk_headers_take (TkHeaders *headers, const guint8 **packet, gsize *size, GError **error);

/* The format of a stream under these headers. Its media type is the first word of @type. */
void tk_headers_name (
    const TkHeaders *headers, const char *type, char format[TK_MAX_FORMAT_LENGTH + 1]);

void tk_headers_clear (TkHeaders *headers);
