#include "verify/weigh.h"

#define MEANING(state, name, verdict, sentence) { name, TK_VERDICT_##verdict, sentence },
const TkRequirementMeaning tk_requirement_meanings[] = { TK_REQUIREMENT_TABLE (MEANING) };

static void
clear_notice (gpointer notice)
{
  g_free (((TkWeighedNotice *) notice)->name);
}

static void
clear_requirement (gpointer requirement)
{
  g_free (((TkRequirement *) requirement)->field);
}

static void
weigh_notices (TkWeighing *weighing, const GArray *notices, const TkEvidence *evidence)
{
  g_array_set_size (weighing->notices, notices->len);
  for (guint i = 0; i < notices->len; i++) {
    TkWeighedNotice *weighed = &g_array_index (weighing->notices, TkWeighedNotice, i);
    const TkNotice *notice = weighed->notice = &g_array_index (notices, TkNotice, i);
    g_autoptr (TkKey) key = notice->key ? tk_key_from_base64 (notice->key) : NULL;

    if (!key)
      continue;
    weighed->fingerprint = tk_digest_hex (&key->fingerprint);
    weighed->name =
        g_strdup (tk_trust_find (notice->cuts ? evidence->redactors : evidence->retirers, key));
    for (guint number = 0; notice->parts && number < notice->parts->len; number++) {
      guint64 *index = &g_array_index (notice->parts, guint64, number);

      if (weighed->name || !g_tree_lookup (weighing->retired, index))
        g_tree_insert (weighing->retired, index, weighed);
    }
  }
}

static void
require (TkWeighing *weighing, const char *field, TkRequirementState state)
{
  const gboolean is_vouched = tk_weighing_vouches_for (weighing, TK_HEADER_LINE);
  const TkRequirement requirement = { g_strdup (field),
    state == TK_REQUIREMENT_MET && !is_vouched ? TK_REQUIREMENT_UNVOUCHED : state };

  g_array_append_val (weighing->required, requirement);
}

static TkRequirementState
compare_field (const TkValue *field, const char *wanted)
{
  if (!field || !field->text)
    return field ? TK_REQUIREMENT_WITHHELD : TK_REQUIREMENT_ABSENT;
  return tk_texts_are_equal (field->text, wanted) ? TK_REQUIREMENT_MET : TK_REQUIREMENT_DIFFERENT;
}

static void
weigh_requirements (TkWeighing *weighing, const TkManifest *manifest, const TkEvidence *evidence,
    gboolean links_well)
{
  const TkContext *required = evidence->required;

  for (guint i = 0; required && required->names[i]; i++)
    require (weighing, required->names[i],
        compare_field (tk_manifest_find_field (manifest, required->names[i]), required->values[i]));
  if (evidence->follows)
    require (weighing, NULL,
        !manifest->has_link ? TK_REQUIREMENT_ABSENT
            : links_well    ? TK_REQUIREMENT_MET
                            : TK_REQUIREMENT_DIFFERENT);
}

static void
weigh_set_signature (TkWeighing *weighing, const TkManifest *manifest, const TkEvidence *evidence)
{
  weighing->may_lapse =
      evidence->is_spoken_for || (manifest->has_token && weighing->reach[TK_BY_KEY].line > 0);
  if (evidence->signed_receipt && manifest->sealed && manifest->faults.total == 0 &&
      tk_digest_equal (evidence->signed_receipt, &manifest->receipt))
    weighing->reach[TK_BY_KEY] = manifest->end;
}

TkWeighing *
tk_weigh (const TkManifest *manifest, const TkEvidence *evidence, gboolean links_well)
{
  TkWeighing *weighing = g_new0 (TkWeighing, 1);

  weighing->signers = g_ptr_array_new_with_free_func ((GDestroyNotify) tk_signer_unref);
  weighing->stamps = g_ptr_array_new_with_free_func ((GDestroyNotify) tk_stamp_free);
  weighing->notices = g_array_new (FALSE, TRUE, sizeof (TkWeighedNotice));
  weighing->retired = tk_map_of_integers_new (NULL);
  weighing->required = g_array_new (FALSE, FALSE, sizeof (TkRequirement));
  g_array_set_clear_func (weighing->notices, clear_notice);
  g_array_set_clear_func (weighing->required, clear_requirement);
  weighing->reach[TK_BY_HASH] = manifest->sought;
  tk_weigh_attestations (weighing, manifest, evidence);
  if (manifest->refusal)
    return weighing;

  weigh_set_signature (weighing, manifest, evidence);
  weighing->needs_set =
      evidence->authorities && *manifest->membership.set && manifest->timestamps->len == 0;
  const gboolean is_asked[] = { !!evidence->expected, evidence->trust || evidence->issuers,
    evidence->authorities && !weighing->needs_set };
  for (int kind = 0; kind < TK_EVIDENCE_KINDS; kind++) {
    const TkPoint *reach = &weighing->reach[kind];

    if (is_asked[kind])
      weighing->vouched[kind] = reach->line == 0 ? TK_VOUCHED_NOTHING
          : reach->sealed                        ? TK_VOUCHED_ALL
                                                 : TK_VOUCHED_PART;
  }
  if (evidence->expected && manifest->sought.line == 0 && manifest->top_agrees &&
      tk_digest_equal (evidence->expected, &manifest->seal.top))
    weighing->vouched[TK_BY_HASH] = TK_VOUCHED_CONTENT;
  /* The line with that receipt may be among those that were lost. */
  if (evidence->expected && manifest->has_holes && manifest->sought.line == 0)
    weighing->vouched[TK_BY_HASH] = TK_VOUCHED_PART;
  weigh_notices (weighing, manifest->notices, evidence);
  weigh_requirements (weighing, manifest, evidence, links_well);
  return weighing;
}

void
tk_weighing_free (TkWeighing *weighing)
{
  g_ptr_array_unref (weighing->signers);
  g_ptr_array_unref (weighing->stamps);
  g_tree_unref (weighing->retired);
  g_array_unref (weighing->notices);
  g_array_unref (weighing->required);
  g_free (weighing);
}

gboolean
tk_weighing_vouches_for (const TkWeighing *weighing, guint64 line)
{
  return line <= MAX (weighing->reach[TK_BY_HASH].line, weighing->reach[TK_BY_KEY].line);
}

gboolean
tk_weighing_trusts_redaction (const TkWeighing *weighing)
{
  const TkWeighedNotice *first = (const TkWeighedNotice *) (gpointer) weighing->notices->data;

  return weighing->notices->len > 0 && first->notice->cuts && first->name;
}

const TkRequirement *
tk_weighing_find_unmet (const TkWeighing *weighing)
{
  const TkRequirement *worst = NULL;

  for (guint i = 0; i < weighing->required->len; i++)
    if (g_array_index (weighing->required, TkRequirement, i).state >
        (worst ? worst->state : TK_REQUIREMENT_MET))
      worst = &g_array_index (weighing->required, TkRequirement, i);
  return worst;
}

gboolean
tk_weighing_is_rotated (const TkWeighing *weighing, const TkPart *part)
{
  return part->rotated &&
      (weighing->vouched[TK_BY_KEY] == TK_VOUCHED_NOT_ASKED ||
          part->rotated <= weighing->reach[TK_BY_KEY].line);
}
