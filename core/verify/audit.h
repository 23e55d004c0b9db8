/* Finds what is to be checked against what, from a path: a recording, a manifest, a set or a
 * folder. */
#pragma once

#include "verify/checker.h"

typedef struct {
  const TkChecker *checker;
  TkResultFunction show; /* gets each result as it is made */
  void (*skip) (
      const char *path, gpointer data); /* gets each file that has no manifest and needs none */
  gpointer data;
} TkAudit;

void tk_audit_path (TkAudit *audit, const char *path);

/* The same for anything but a folder, where one result is wanted. Only those of a set's parts go to
 * the audit's function. */
TkResult *tk_audit_file (const TkAudit *audit, const char *path);

/* The size of the recordings at @paths, as far as names tell it; 0 if one is a set. */
guint64 tk_audit_measure (char *const *paths);
