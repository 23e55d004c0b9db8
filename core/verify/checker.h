/* Takes one recording through the steps of a check: read, weigh, compare, judge. */
#pragma once

#include "hash/crew.h"
#include "verify/selection.h"

/* For one thread at a time. What it points to stays the caller's. */
typedef struct {
  TkCheckOptions options;
  TkBackend **backend;  /* kept from one check to the next; it starts as NULL */
  TkMeter *meter;       /* or NULL */
  gboolean takes_pipes; /* as for a path that a user has named, and never in a folder */
} TkChecker;

/* Always gives a result. What went wrong is in it. */
TkResult *tk_checker_check (const TkChecker *checker, const char *path, const char *manifest_path);

/* The same for inputs that are open. Without @input, it judges the manifest alone, and the verdict
 * is the best that any file could get. */
void tk_checker_run (const TkChecker *checker, TkResult *result, TkInput *input, TkInput *manifest);

/* Only reads and weighs the manifest at @path. */
TkResult *tk_checker_read (const TkChecker *checker, const char *path);

/* Whether the result's manifest is a usable one of that kind. If not, the result gets an error. */
gboolean tk_checker_accepts (TkResult *result, gboolean as_set);

/* In audit.c. Finds what a path asks to check: a recording, a manifest, a set or a folder. */
typedef struct {
  const TkChecker *checker;
  TkResultFunction show; /* gets each result as it is made */
  void (*skip) (
      const char *path, gpointer data); /* gets each file that has no manifest and needs none */
  gpointer data;

  /* Private. */
  TkCrew *crew;
  guint troubles;
  gboolean is_alone; /* one path was given, and is no folder */
} TkAudit;

/* Small files are checked side by side, but the functions are called in order, on this thread. */
void tk_audit_paths (TkAudit *audit, char *const *paths);

/* The same for anything but a folder, where one result is wanted. Only those of a set's parts go to
 * the audit's function. */
TkResult *tk_audit_file (const TkAudit *audit, const char *path);

/* The size of the recordings at @paths, as far as names tell it; 0 if one is a set. */
guint64 tk_audit_measure (char *const *paths);
