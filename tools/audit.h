/* Takes verify's paths to the checker: recordings, manifests, sets and folders of them. */
#pragma once

#include "verify/set-checker.h"

typedef struct {
  TkChecker *checker;
  TkReportFunction show; /* gets each report as it is made */
  gpointer data;
} TkAudit;

/* The size of the recordings at @paths, as far as names tell it; 0 if one is a set. */
guint64 tk_audit_measure (char *const *paths);

/* @manifest is NULL to go by what @path is. */
void tk_audit_path (TkAudit *audit, const char *path, const char *manifest);
