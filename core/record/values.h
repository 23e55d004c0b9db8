/* The file of values beside a manifest that is being recorded. It appears with its first line. */
#pragma once

#include "manifest/writer.h"
#include "record/events.h"

typedef struct _TkValueFile TkValueFile;

/* @manifest may be NULL, or a pipe. That is an error if the @context has fields. */
TkValueFile *tk_value_file_new (const TkOutput *manifest, const TkContext *context, GError **error);
void tk_value_file_free (TkValueFile *file);

/* Gets rid of the values of an earlier recording, or moves them beside @backup if that is a path.
 */
void tk_value_file_replace (TkValueFile *file, const char *backup);

TkValueKeeper tk_value_file_keeper (TkValueFile *file);

/* From now on a value that cannot be kept is no error, since a marker must not cost a recording
 * its seal. @listener is warned instead, unless it is NULL. */
void tk_value_file_forgive (TkValueFile *file, const TkListener *listener);
