/* What one line of a manifest says. This is the only place where its fields are read, whether the
 * line comes from a file or over a network. */
#pragma once

#include "base/json.h"
#include "context/values.h"
#include "hash/shape.h"
#include "manifest/notice.h"
#include "manifest/parts.h"

typedef enum {
  TK_LINE_HEADER,
  TK_LINE_SEGMENT,
  TK_LINE_REWRITE,
  TK_LINE_SEAL,
  TK_LINE_PART,
  TK_LINE_CLOSE, /* up to here they are claims about the recording, and none may follow the seal */
  TK_LINE_SIGNATURE,
  TK_LINE_LATE_SIGNATURE,
  TK_LINE_ENDORSEMENT,
  TK_LINE_TIMESTAMP,
  TK_LINE_FULL_TIMESTAMP,
  TK_LINE_MARKER,
  TK_LINE_PLAYLIST,
  TK_LINE_REDACTION,
  TK_LINE_RETIREMENT,
  TK_LINE_EXCERPT,
  TK_LINE_UNKNOWN,
} TkLineType;

/* Its constant strings belong to the JSON. */
typedef struct {
  const json_t *json;
  TkLineType type;
  const char *type_name;
  const char *bad; /* the first field that is missing or ill-typed, or NULL */
  char *refusal;   /* names what this version does not know and may not skip, or NULL */

  /* A header. After a refusal, the rest of these stay zero. */
  TkCovers covers;
  TkShape shape; /* its sponge is NULL where the tree is illegal */
  const char *recording, *created;
  gboolean sealed_later;
  TkMembership membership;
  TkPin source;
  GArray *fields; /* of TkValue; or NULL */
  gboolean has_link, has_token, is_in_stream;
  TkLink link;
  GStrv certificates; /* or NULL */

  TkSegment segment;
  TkRewrite rewrite;
  TkSeal seal;
  TkPart part; /* of a part or a close */
  TkExcerpt excerpt;
  TkMarker marker;
  TkDigest playlist;
  TkNotice notice;
  const char *algorithm, *key, *value; /* of a signature or an endorsement */
  const char *token;                   /* of a timestamp */
  TkDigest receipt;                    /* that any of those is over */
} TkLine;

/* @covers is that of the header, since each kind of manifest has its own types of line. */
void tk_line_read (TkLine *line, const json_t *json, TkCovers covers);
void tk_line_clear (TkLine *line);

/* Also reads the recording, and but for a seal the tree, which lines about frames repeat for a
 * receiver that has missed the header. */
void tk_line_read_identity (TkLine *line);

/* Adds the breaks that a segment's line lists to @breaks, an array of TkBreak. */
void tk_line_read_breaks (const TkLine *line, GArray *breaks);

/* Whether @json shows that its file is a manifest, however damaged. */
gboolean tk_line_is_ours (const json_t *json);

/* Whether @json has the type @name. It need not be an object, and may be NULL. */
gboolean tk_line_has_type (const json_t *json, const char *name);

/* Whether the "prev" of @json is @previous; or where that is NULL, whether it has none. */
gboolean tk_line_follows (const json_t *json, const TkDigest *previous);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (TkLine, tk_line_clear)
