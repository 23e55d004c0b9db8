/* What the commands of treekeccak share. */
#pragma once

#include "treekeccak-gio.h"

/* For a usage error, and whatever else keeps a command from doing its work. */
#define TK_EXIT_TROUBLE 2

typedef struct _TkCommand TkCommand;

struct _TkCommand {
  const char *name;
  const char *arguments; /* or NULL where it takes none */
  const char *summary;
  const char *details; /* ends in examples */
  int (*run) (const TkCommand *command, char **argv);
  const char *quiet; /* what --quiet does, or NULL where it has no such option */
};

extern const TkCommand tk_command_verify, tk_command_seal, tk_command_inspect, tk_command_keygen,
    tk_command_stamp, tk_command_excerpt, tk_command_redact, tk_command_retire, tk_command_disclose,
    tk_command_embed, tk_command_extract, tk_command_export, tk_command_sum, tk_command_info,
    tk_command_bench;

/* The options that say how to hash. */
typedef struct {
  TkBackendChoice choice;
  guint device;
  guint threads;
} TkHashOptions;

/* For the end of a list of properties. */
#define TK_HASH_PROPERTIES(options) \
  "backend", (options).choice, "device", (options).device, "threads", (options).threads, NULL

typedef struct {
  char *key, *passphrase_file;
} TkSigningOptions;

/* clang-format off */
#define TK_SIGNING_ENTRIES(options) \
  { "key", 0, 0, G_OPTION_ARG_FILENAME, &(options).key, \
      "Sign with this private key, or with a pkcs11: URI", "FILE" }, \
  { "passphrase-file", 0, 0, G_OPTION_ARG_FILENAME, &(options).passphrase_file, \
      "Its first line decrypts the key, or is the token's PIN", "FILE" }
/* clang-format on */

#define TK_SIGNING_PROPERTIES(options) \
  "key", (options).key, "passphrase-file", (options).passphrase_file

static inline void
tk_signing_options_clear (TkSigningOptions *options)
{
  g_free (options->key);
  g_free (options->passphrase_file);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (TkSigningOptions, tk_signing_options_clear)

/* Parses @argv by @entries. @hashing and @tree add the options that fill them, unless NULL. Returns
 * the other arguments, or NULL after saying what is wrong. Only an option that fills an array may
 * be given with different values. */
GStrv tk_command_parse (const TkCommand *command, char **argv, const GOptionEntry *entries,
    TkHashOptions *hashing, char **tree);

gboolean tk_command_is_quiet (void);

/* Both write a line to stderr, safe for a terminal, and return TK_EXIT_TROUBLE. The first then
 * points to the help of @command. */
int tk_complain_of_usage (const TkCommand *command, const char *format, ...) G_GNUC_PRINTF (2, 3);
#define tk_complain(...) tk_complain_of_usage (NULL, __VA_ARGS__)

/* The same for an error, with the option that would have avoided it. */
int tk_complain_of_error (const GError *error);

/* In spelling.c. Where nothing is at @path, it names on stderr a file that looks the same. That
 * file is never used in its place, since a folder may have both. */
void tk_point_to_other_spelling (const char *path);

/* In authority.c. Asks a timestamp authority over HTTP or HTTPS (RFC 3161, section 3.4), for up
 * to @seconds. It heeds http_proxy, https_proxy and no_proxy, and follows no redirect. A user and
 * a password in @url are sent as basic authentication, and are in no error. */
GBytes *tk_authority_ask (const char *url, GBytes *request, int seconds, GError **error);
