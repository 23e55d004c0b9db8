/* What the commands of treekeccak share. */
#pragma once

#include "hash/backend.h"

/* For a usage error, and whatever else keeps a command from doing its work. */
#define TK_EXIT_TROUBLE 2

typedef struct _TkCommand TkCommand;

struct _TkCommand {
  const char *name;
  const char *arguments;
  const char *summary;
  const char *details; /* ends in examples */
  int (*run) (const TkCommand *command, char **argv);
  const char *quiet; /* what --quiet does, or NULL where it has no such option */
};

extern const TkCommand tk_command_verify;
extern const TkCommand tk_command_seal;
extern const TkCommand tk_command_inspect;
extern const TkCommand tk_command_keygen;
extern const TkCommand tk_command_stamp;
extern const TkCommand tk_command_excerpt;
extern const TkCommand tk_command_sum;
extern const TkCommand tk_command_info;
extern const TkCommand tk_command_bench;

/* Parses @argv by @entries. @backend and @shape add the options that fill them, unless NULL.
 * Returns the other arguments, or NULL after saying what is wrong. */
GStrv tk_command_parse (const TkCommand *command, char **argv, const GOptionEntry *entries,
    TkBackendOptions *backend, TkShape *shape);

gboolean tk_command_is_quiet (void);

/* Both write one line to stderr, safe for a terminal, and return TK_EXIT_TROUBLE. */
int tk_complain (const char *format, ...) G_GNUC_PRINTF (1, 2);
int tk_complain_of_usage (const TkCommand *command, const char *format, ...) G_GNUC_PRINTF (2, 3);
