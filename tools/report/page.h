/* verify's reports as one page that needs no other file, for people who read or print it. */
#pragma once

#include "base/output.h"
#include "process/terminal.h"
#include "treekeccak-gio.h"

typedef struct _TkPage TkPage;

/* With @thumbnails, it shows a picture from each damaged place. */
TkPage *tk_page_new (gboolean thumbnails);
void tk_page_free (TkPage *page);

void tk_page_add (TkPage *page, TkReport *report);

/* @command is the shell line that repeats the check. */
GString *tk_page_finish (const TkPage *page, const char *command);

/* Those who may read every recording of which it has a picture. */
TkReaders tk_page_get_readers (const TkPage *page);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkPage, tk_page_free)

/* In thumbnail.c. Pictures from a recording. The ffmpeg program decodes them, so that damaged video
 * is never parsed in the process that gives the verdict. */
gboolean tk_thumbnail_is_available (void);

/* A JPEG in base64, from @microseconds after the file's start; or NULL. */
char *tk_thumbnail_take (const char *path, gint64 microseconds);

/* In timeline.c. A report's spans, or a set's parts, as a bar in SVG. */

/* The patterns that the bars use, for once in a page. */
void tk_timeline_append_patterns (GString *html);

/* Appends nothing where nothing was checked. */
void tk_timeline_append (GString *html, TkReport *report);

/* Text in HTML. */

/* Appends @text between two pieces of our own markup. It stays text, whatever its bytes. */
static inline void
tk_markup_append (GString *html, const char *before, const char *text, const char *after)
{
  g_autofree char *visible = tk_escape (text);
  g_autofree char *safe = g_markup_escape_text (visible, -1);

  g_string_append_printf (html, "%s%s%s", before, safe, after);
}
