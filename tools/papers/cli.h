/* What the commands of treekeccak-papers share. */
#pragma once

#include "base/pages.h"

#define TK_RESEARCH_ONLY "These are research constructions. Do not use them for patient data."

typedef struct _TkPapersCommand TkPapersCommand;

struct _TkPapersCommand {
  const char *name;
  const char *arguments;
  const char *summary;
  gboolean (*run) (const TkPapersCommand *command, char **argv, GError **error);
};

extern const TkPapersCommand tk_papers_lee, tk_papers_tree800, tk_papers_cipher, tk_papers_random,
    tk_papers_encrypt, tk_papers_decrypt, tk_papers_reproduce;

/* Returns the other arguments, of which there must be from @least to @most. */
GStrv tk_cli_parse (const TkPapersCommand *command, char **argv, const GOptionEntry *entries,
    guint least, guint most, GError **error);

/* Sets @choice to the place of @typed among @names. NULL leaves it as it is. */
gboolean tk_cli_choose (
    const char *option, const char *typed, const char *const *names, int *choice, GError **error);

/* All of a file, whose size may be less than that of the pages. */
TkPages *tk_cli_read (const char *path, gboolean for_gpu, guint64 *size, GError **error);

/* A file of just @size bytes. */
gboolean tk_cli_read_key (const char *path, void *key, gsize size, GError **error);

gboolean tk_cli_get_random (void *bytes, gsize size, GError **error);
