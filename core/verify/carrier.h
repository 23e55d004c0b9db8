/* The part of a check that is about a manifest within the recording. */
#pragma once

#include "manifest/embedded/embedded.h"
#include "verify/result.h"

/* Takes the carrier off @input and returns it, unless there is none or the result's manifest was
 * made for the file with it. */
TkCarrier *tk_check_take_off_carrier (const TkResult *result, TkInput *input);

/* Whether @carrier has the result's manifest with more signatures or timestamps. */
gboolean tk_check_prefers_carrier (
    const TkResult *result, const TkCarrier *carrier, const TkInput *input);

/* After the comparison. Adds a fault where anything might hide in @carrier, or it has another
 * manifest than the result.
 */
void tk_check_carrier (TkResult *result, const TkCarrier *carrier, TkInput *input);
