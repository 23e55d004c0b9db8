#include "treekeccak.h"

G_DEFINE_QUARK (tk_error, tk_error)
