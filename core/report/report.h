/* Presents a result, in sentences and as JSON. Nothing is decided here. */
#pragma once

#include "base/json.h"
#include "verify/result.h"

/* In summary.c. What follows the verdict in the first line; empty for an unreadable recording. */
char *tk_word_summary (const TkResult *result);

/* The end of a sentence that starts with "the manifest", or NULL where nothing is wrong with it. */
const char *tk_word_manifest_fault (const TkResult *result);

/* Whether it is intact, and yet nothing that was kept elsewhere shows its manifest to be genuine.
 */
gboolean tk_result_is_unvouched (const TkResult *result);

/* Whether it is modified for one reason alone: its good signature is by a key that is not trusted.
 */
gboolean tk_result_is_only_untrusted (const TkResult *result);

/* Whether it is modified for one reason alone: it lacks a field or a link that is required. */
gboolean tk_result_is_only_other (const TkResult *result);

/* "the field patient is not the required one"; or NULL for NULL. */
char *tk_word_requirement (const TkRequirement *requirement);

/* The part at @position, with the verdict that is told of it. Under an untrusted key that is the
 * one of its content, since the key is named once for the whole set. */
TkPartFinding tk_part_as_told (const TkResult *result, guint position);

/* "part 3 (consult03.mp4) is missing", or NULL for one that is intact and in its place. */
char *tk_word_part (const TkPartFinding *part);

/* In span-words.c. "12:00.0 to 12:02.0 (segment 360), bytes 0 to 99: differs" */
char *tk_word_span (const TkSpan *span);

/* For the summary. A place is "12:00.0 to 12:02.0 (segment 360)", or without times "segment 360".
 */
void tk_word_append_time (GString *text, TkPeriod time);
/* "12:00.0 to 12:02.0 differs (segment 360)". @verbs may be NULL. */
void tk_word_append_place (GString *text, const TkSpan *span, const char *const *verbs);
void tk_word_append_damage (GString *text, const TkSpan *span);

/* In facts.c. */
void tk_facts_tell (const TkResult *result, TkTopic topic, TkFactFunc tell, gpointer data);

/* Adds all notes to @notes: those on the manifest, on the check, and on the clock. */
void tk_facts_list_notes (const TkResult *result, TkRemarks *notes);

/* In json.c. One line, without its end. */
char *tk_result_to_json (const TkResult *result);

/* In json-context.c. Adds the keys for fields, markers, the clock, certificates and notices. */
void tk_result_put_context (
    json_t *object, const TkResult *result, const TkManifest *manifest, const TkWeighing *weighing);
