/* Works out the marks by which single frames are known again. That is little work for each, and is
 * wanted at once, so it is always the CPU's. */
#pragma once

#include "frames/frame-list.h"
#include "frames/frames.h"
#include "hash/backend.h"

typedef struct _TkMarkMaker TkMarkMaker;

TkMarkMaker *tk_mark_maker_new (
    const TkShape *shape, const TkBackendOptions *options, GError **error);
void tk_mark_maker_free (TkMarkMaker *mark_maker);

/* @frame is a picture or a unit. Returns FALSE where it is in device memory. */
gboolean tk_mark_maker_mark (TkMarkMaker *mark_maker, const TkFrames *frame, TkMark *mark);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkMarkMaker, tk_mark_maker_free)
