/* Checks recordings against their manifests. */
#pragma once

#include "verify/report.h"
#include "verify/selection.h"

typedef struct _TkChecker TkChecker;

/* What @options points to must outlive the checker. */
TkChecker *tk_checker_new (const TkCheckOptions *options);

/* Always gives a report. What went wrong is in it. */
TkReport *tk_checker_check (TkChecker *checker, const char *path, const char *manifest_path);

/* A report on a manifest alone, whose verdict is the best that any file could get. */
TkReport *tk_checker_inspect (TkChecker *checker, const char *manifest_path);

void tk_checker_free (TkChecker *checker);

/* For the check of a set. */
const TkCheckOptions *tk_checker_options (const TkChecker *checker);
TkManifest *tk_checker_load (const TkChecker *checker, const char *path, GError **error);
TkReport *tk_checker_check_part (
    TkChecker *checker, const char *path, const char *manifest_path, const TkDigest *expected);

/* Whether the report's manifest is a set's, or a recording's, that can be checked. Else the report
 * gets an error. */
gboolean tk_checker_accepts (TkReport *report, gboolean as_set);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkChecker, tk_checker_free)
