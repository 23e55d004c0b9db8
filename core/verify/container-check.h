/* A manifest of frames goes with a container, or with a bare stream of just those frames. This
 * tells the two apart, and checks the first kind. */
#pragma once

#include "verify/report.h"
#include "verify/selection.h"

/* Returns FALSE, and leaves the report alone, if the file may yet be a bare stream. @unable then
 * gets the reason, if that is only because no container could be read here. */
gboolean tk_check_container (
    TkReport *report, const TkInput *input, const TkCheckOptions *options, GError **unable);
