/* verify's reports as one page that needs no other file, for people who read or print it. */
#pragma once

#include "verify/report.h"

typedef struct _TkPage TkPage;

/* With @thumbnails, it shows a picture from each damaged place. */
TkPage *tk_page_new (gboolean thumbnails);
void tk_page_free (TkPage *page);

void tk_page_add (TkPage *page, const TkReport *report);

/* @command is the shell line that repeats the check. */
GString *tk_page_finish (const TkPage *page, TkVerdict verdict, const char *command);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkPage, tk_page_free)
