#include "command.h"
#include "evidence/key.h"
#include "process/terminal.h"

#include <stdio.h>

static int
make_pair (const char *name, const TkAlgorithm *algorithm, const char *passphrase_file)
{
  const gboolean has_suffix = g_str_has_suffix (name, ".pem") || g_str_has_suffix (name, ".key");
  g_autofree char *stem = g_strndup (name, strlen (name) - (has_suffix ? strlen (".pem") : 0));
  g_autofree char *private_path = has_suffix ? g_strdup (name) : g_strconcat (stem, ".pem", NULL);
  g_autofree char *public_path = g_strconcat (stem, ".pub", NULL);
  g_autoptr (GError) error = NULL;
  gboolean encrypted;
  g_autoptr (TkKey) key =
      tk_key_create (algorithm, private_path, public_path, passphrase_file, &encrypted, &error);

  if (!key)
    return tk_complain ("%s", error->message);

  g_autofree char *private_name = tk_escape (private_path), *public_name = tk_escape (public_path);
  printf ("private key  %s (%s), for the recorder alone\n"
          "public key   %s, for verify --trust\n"
          "fingerprint  %s\n",
      private_name, encrypted ? "encrypted" : "not encrypted", public_name,
      tk_digest_hex (&key->fingerprint).text);
  return 0;
}

static int
run_keygen (const TkCommand *command, char **argv)
{
  g_autofree char *algorithm = NULL, *passphrase_file = NULL;
  const GOptionEntry entries[] = {
    { "algorithm", 0, 0, G_OPTION_ARG_STRING, &algorithm,
        TK_ED25519 " (default), " TK_OTHER_ALGORITHMS, "NAME" },
    { "passphrase-file", 0, 0, G_OPTION_ARG_FILENAME, &passphrase_file,
        "Encrypt the private key with its first line", "FILE" },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (GStrv) names = tk_command_parse (command, argv, entries, NULL, NULL);

  if (!names)
    return TK_EXIT_TROUBLE;
  if (g_strv_length (names) != 1 || !*names[0] || g_str_has_suffix (names[0], "/"))
    return tk_complain_of_usage (command, "One name is needed");
  if (algorithm && !tk_algorithm_find (algorithm))
    return tk_complain_of_usage (command,
        "--algorithm is " TK_ED25519 ", " TK_OTHER_ALGORITHMS ", and not \"%s\"", algorithm);
  return make_pair (
      names[0], tk_algorithm_find (algorithm ? algorithm : TK_ED25519), passphrase_file);
}

const TkCommand tk_command_keygen = {
  "keygen",
  "NAME",
  "Make a pair of keys for signing",
  "It writes NAME.pem and NAME.pub, which only their owner can read, and replaces nothing.\n"
  "A passphrase may also come from TREEKECCAK_PASSPHRASE_FILE or TREEKECCAK_PASSPHRASE.\n\n"
  "Examples:\n"
  "  treekeccak keygen clinic\n"
  "  treekeccak keygen --algorithm ecdsa-p256-sha256 --passphrase-file secret.txt room2\n",
  run_keygen,
};
