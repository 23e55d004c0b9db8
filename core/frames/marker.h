/* Works out the marks by which single frames are known again. That is little work for each, and is
 * wanted at once, so it is always the CPU's. */
#pragma once

#include "frames/frame-list.h"
#include "frames/frames.h"
#include "hash/backend.h"

typedef struct _TkMarker TkMarker;

TkMarker *tk_marker_new (const TkShape *shape, const TkBackendOptions *options, GError **error);
void tk_marker_free (TkMarker *marker);

/* @frame is a picture or a unit. Returns FALSE where it is in device memory. */
gboolean tk_marker_mark (TkMarker *marker, const TkFrames *frame, TkMark *mark);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkMarker, tk_marker_free)
