/* Loads what the properties of a verifier name. */
#include "api/private.h"
#include "manifest/reader.h"

#define MEMBER(name) G_STRUCT_OFFSET (TkEvidenceSource, name)

static const struct {
  guint member;
  gboolean is_list;
  const char *name, *blurb;
} properties[] = {
  { MEMBER (trust), TRUE, "trust",
      "Paths of public keys or certificates, one of which must have signed" },
  { MEMBER (issuers), TRUE, "issuers",
      "Paths of certificates, to one of which the signer's may lead instead" },
  { MEMBER (signers), TRUE, "signers", "Subjects, one of which such a signer must have" },
  { MEMBER (revocations), TRUE, "revocations",
      "Paths of revocation lists, for signers and for timestamp authorities" },
  { MEMBER (redactors), TRUE, "redactors",
      "Paths of the public keys or certificates of those who may redact" },
  { MEMBER (retirers), TRUE, "retirers", "The same for those who may retire parts of a set" },
  { MEMBER (required), TRUE, "require", "Fields that a recording must have, each as NAME=VALUE" },
  { MEMBER (expect), FALSE, "expect", "A receipt or top that was kept elsewhere" },
  { MEMBER (authorities), FALSE, "authorities",
      "The path of certificates that a timestamp must lead to" },
  { MEMBER (follows), FALSE, "follows",
      "The recording that it must link to: its receipt, or the path of it or its manifest" },
  { MEMBER (values), FALSE, "values",
      "The path of the values of fields and markers, where they are not beside the manifest" },
};

void
tk_evidence_install (GObjectClass *klass, guint offset)
{
  for (gsize i = 0; i < G_N_ELEMENTS (properties); i++)
    g_object_class_install_property (klass, offset + properties[i].member,
        properties[i].is_list ? g_param_spec_boxed (properties[i].name, NULL, properties[i].blurb,
                                    G_TYPE_STRV, TK_SETTING)
                              : g_param_spec_string (properties[i].name, NULL, properties[i].blurb,
                                    NULL, TK_SETTING));
}

/* A setting that has no effect would seem to have been heeded. */
static gboolean
check (TkEvidenceSource *source, GError **error)
{
  g_autoptr (TkAddress) address = source->values ? tk_address_new (source->values) : NULL;
  g_autoptr (TkInput) values = address ? tk_input_open (address->path, NULL, error) : NULL;

  if (source->values && !values)
    return FALSE;
  if (source->expect && !tk_digest_from_typed (&source->expected, source->expect))
    return tk_fail (error, TK_ERROR_INVALID, "An expected hash has 64 hex digits");
  if (source->signers && !source->issuers)
    return tk_fail (error, TK_ERROR_INVALID, "A signer's subject counts only under an issuer");
  if (source->revocations && !source->issuers && !source->authorities)
    return tk_fail (error, TK_ERROR_INVALID,
        "A revocation list counts only under an issuer or a timestamp authority");
  return !source->follows || tk_link_find (source->follows, &(TkLink){ 0 }, error);
}

#define LOAD(place, function, paths) \
  (!(paths) || ((place) = function ((const char *const *) (paths), error)))

gboolean
tk_evidence_load (TkEvidenceSource *source, TkEvidence *evidence, GError **error)
{
  char *const one[] = { source->authorities, NULL }, *const *authorities = *one ? one : NULL;
  TkIssuers *issuers = &source->loaded_issuers;

  *evidence = (TkEvidence){
    .expected = source->expect ? &source->expected : NULL,
    .issuers = source->issuers ? issuers : NULL,
    .follows = source->follows,
    .values = source->values,
  };
  const gboolean ok = check (source, error) &&
      (evidence->required = tk_context_new (source->required, NULL, error)) &&
      LOAD (evidence->trust, tk_trust_load, source->trust) &&
      LOAD (evidence->redactors, tk_trust_load, source->redactors) &&
      LOAD (evidence->retirers, tk_trust_load, source->retirers) &&
      LOAD (issuers->roots, tk_certificates_load, source->issuers) &&
      LOAD (evidence->authorities, tk_certificates_load, authorities) &&
      LOAD (evidence->revocations, tk_revocations_load, source->revocations);

  issuers->subjects = source->signers;
  issuers->revocations = evidence->revocations;
  return ok;
}

void
tk_evidence_clear (TkEvidenceSource *source, TkEvidence *evidence)
{
  for (gsize i = 0; i < G_N_ELEMENTS (properties); i++) {
    gpointer value = G_STRUCT_MEMBER (gpointer, source, properties[i].member);

    if (properties[i].is_list)
      g_strfreev (value);
    else
      g_free (value);
  }
  tk_context_unref (evidence->required);
  tk_trust_free (evidence->trust);
  tk_trust_free (evidence->redactors);
  tk_trust_free (evidence->retirers);
  tk_certificates_free (source->loaded_issuers.roots);
  tk_certificates_free (evidence->authorities);
  tk_revocations_free (evidence->revocations);
}
