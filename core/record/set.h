/* Writes the manifest of a set: a recording that is split into files, with a recorder for each.
 * The recorders may overlap, so any thread may call any of this. */
#pragma once

#include "record/recorder.h"

/* Unless it @keeps_one_part, a part cannot take the name of the one just before it. */
TkSet *tk_set_new (gboolean keeps_one_part);
TkSet *tk_set_ref (TkSet *set);

/* Before its first part: its manifest goes beside the file at @path, and not beside that part. */
void tk_set_name_after (TkSet *set, const char *path);

/* The last reference ends the set as stopped, unless it has ended. */
void tk_set_unref (TkSet *set);

/* Says that no more recorders will join. The set is sealed once all have left, and @listener hears
 * of that if they have already. Only the first call counts. */
void tk_set_end (TkSet *set, gboolean stopped, const TkListener *listener);
gboolean tk_set_has_ended (TkSet *set);

/* What its first recorder had, or NULL. */
TkKey *tk_set_ref_key (TkSet *set);
TkContext *tk_set_ref_context (TkSet *set);

/* Writes a marker to the set's own manifest. Fails before its first part, and once it is over. */
gboolean tk_set_add_marker (TkSet *set, const TkMarker *marker, GError **error);

/* The same for a version of its playlist, and for the notice before a part is deleted. */
gboolean tk_set_add_playlist (TkSet *set, const TkDigest *digest, GError **error);
gboolean tk_set_retire_part (TkSet *set, const char *location, const char *reason, GError **error);

/* The rest is for recorders. A part gets its number on joining, and gives it back if unused. */
gboolean tk_set_join (TkSet *set, const TkRecorderOptions *options, const TkShape *shape,
    guint64 *part, GError **error);
void tk_set_leave (TkSet *set, guint64 part, gboolean used, const TkListener *listener);

/* Before the part's own manifest is touched. Fills in the set's identity. The set's
 * manifest comes to lie beside the first part to be opened. */
gboolean tk_set_open_part (TkSet *set, TkMembership *part, const char *location, GError **error);

/* After the part's seal is durable. */
gboolean tk_set_close_part (TkSet *set, guint64 part, const TkSeal *seal, const TkDigest *receipt,
    TkDigest *set_receipt, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkSet, tk_set_unref)
