#include "check-options.h"

#include "text.h"

gboolean
tk_evidence_options_load (
    const TkCommand *command, TkEvidenceOptions *options, TkEvidence *evidence)
{
  const char *expect = options->hashes ? options->hashes[0] : NULL;
  const char *ca_path = options->ca_paths ? options->ca_paths[0] : NULL;
  g_autoptr (GError) error = NULL;

  /* GLib would keep the last, and the others would seem to have been checked. */
  if ((expect && options->hashes[1]) || (ca_path && options->ca_paths[1])) {
    tk_complain_of_usage (command, "--expect and --ca can each be given only once");
    return FALSE;
  }
  if (expect && !tk_digest_from_typed (&options->expected, expect)) {
    tk_complain_of_usage (command, "--expect takes 64 hex digits, and not \"%s\"", expect);
    return FALSE;
  }

  options->trust = options->trust_paths ? tk_trust_new () : NULL;
  for (char **path = options->trust_paths; path && *path && !error; path++)
    tk_trust_add (options->trust, *path, &error);
  if (ca_path && !error)
    options->authorities = tk_authorities_load (ca_path, &error);
  if (error)
    tk_complain ("%s", error->message);

  *evidence =
      (TkEvidence){ expect ? &options->expected : NULL, options->trust, options->authorities };
  return !error;
}

void
tk_evidence_options_clear (TkEvidenceOptions *options)
{
  g_strfreev (options->hashes);
  g_strfreev (options->trust_paths);
  g_strfreev (options->ca_paths);
  tk_trust_free (options->trust);
  tk_authorities_free (options->authorities);
}

gboolean
tk_period_options_parse (
    const TkCommand *command, const char *from, const char *to, TkPeriod *period)
{
  *period = (TkPeriod){ 0, G_MAXINT64 };
  if (from && !tk_text_parse_time (from, &period->start))
    tk_complain_of_usage (command, "--from takes a time such as 12:02.5, and not \"%s\"", from);
  else if (to && !tk_text_parse_time (to, &period->end))
    tk_complain_of_usage (command, "--to takes a time such as 12:02.5, and not \"%s\"", to);
  else if (period->start >= period->end)
    tk_complain_of_usage (command, "--to must be later than --from");
  else
    return TRUE;
  return FALSE;
}
