/* GObject properties that are plain members of an instance. The id of each is its offset there, so
 * one pair of functions serves them all. A member has the C type of its GValue. */
#pragma once

#include <glib-object.h>

void tk_property_set (GObject *object, guint id, const GValue *value, GParamSpec *spec);
void tk_property_get (GObject *object, guint id, GValue *value, GParamSpec *spec);
