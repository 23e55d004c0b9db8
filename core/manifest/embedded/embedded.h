/* Manifests that lie within their recording: whole in a carrier, or record by record in its video.
 */
#pragma once

#include "base/names.h"
#include "container/carrier/carrier.h"
#include "frames/sei.h"
#include "manifest/line.h"
#include "manifest/manifest.h"

/* In spelling.c. Lines that are embedded have one spelling, and nothing that a reader skips. */

/* The JSON of a line without its LF, or NULL unless a writer would have spelt it just so. */
json_t *tk_line_parse_strictly (const char *text, gsize size, TkCovers covers, TkDigest *receipt);

/* The lines of a manifest as they are embedded, without any that a crash has torn. Fails where
 * their chain is not whole, or one cannot be embedded. @last gets the receipt of the last. */
GBytes *tk_manifest_spell (TkInput *input, TkDigest *last, GError **error);

/* The lines for those of its values that are not withheld. */
GBytes *tk_manifest_spell_values (const TkManifest *manifest);

/* In records.c. A record in a stream is one line with its signature, if it has one. */

typedef struct {
  TkLineType type;
  char recording[37];
  guint64 index; /* of a segment */
  TkDigest key;  /* the fingerprint of its signer; all zeros for none */
  TkDigest receipt;
  TkDigest previous, last; /* the receipts of the line before it, and of its own last line */
} TkRecord;

/* Whether @text is a record and nothing else, with no wrong signature. */
gboolean tk_record_read (const char *text, gsize size, TkRecord *record);

/* It claims the lines of @manifest, if that says that they ride in its stream. */
TkSieve tk_manifest_sieve (const TkManifest *manifest);

/* The records in the video of @file, as the text of a manifest that may have holes; or NULL. All
 * are of one recording and one signer, so that a signature vouches for those before a hole too. */
GBytes *tk_records_gather (TkInput *file);

/* In finding.c. */

/* The lines of the @carrier of @file. */
TkInput *tk_carrier_open_lines (const TkCarrier *carrier, const TkInput *file);

/* The manifest that @file has in a carrier, or else in its video; or NULL. */
TkInput *tk_manifest_open_within (TkInput *file);

/* The same for the file that a missing manifest is named after. It looks into the video only if it
 * may @read_all. */
TkInput *tk_manifest_open_instead (const char *missing, gboolean read_all, TkMeter *meter);

/* As tk_folder_list(), but with the name of the manifest that each carrier stands for. */
GPtrArray *tk_list_with_carriers (const char *folder, TkTroubleFunction trouble, gpointer data);
