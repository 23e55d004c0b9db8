/* Takes verify's paths to the checker: recordings, manifests, sets and folders of them. */
#pragma once

#include "verify/set-checker.h"

typedef struct {
  TkChecker *checker;
  TkReportFunction show; /* gets each report as it is made */
  gpointer data;
} TkAudit;

/* @manifest is NULL to go by what @path is. */
void tk_audit_path (TkAudit *audit, const char *path, const char *manifest);
