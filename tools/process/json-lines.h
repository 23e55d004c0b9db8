/* JSON on stdout, a line for each result. */
#pragma once

#include "base/json.h"

/* Prints @value as one line of ASCII, and takes it. */
void tk_json_print_line (json_t *value);
