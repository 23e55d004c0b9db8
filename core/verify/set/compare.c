#include "verify/set/compare.h"

#include "base/names.h"
#include "manifest/reader.h"
#include "verify/gaps.h"
#include "verify/judge.h"

/* Files of the right size that are tried for a part whose own file is not it. */
#define MAX_TRIES 4

typedef struct {
  const TkChecker *checker;
  const TkManifest *set;
  const TkWeighing *weighing;
  const char *path; /* of that manifest */
  const char *folder;
  GArray *findings; /* of TkPartFinding, by index */

  GTree *members; /* from an index to the TkCandidate that says it is that part */
  GTree *places;  /* from the absolute path of a listed name to its latest TkPartFinding */

  TkResultFunction show;
  gpointer data;
  TkSetPeriod period; /* in a partial check */

  TkResult *newer; /* with the set's manifest, once that has grown */
} Inventory;

static gboolean
is_rotated (const Inventory *inventory, const TkPart *part)
{
  return tk_weighing_is_rotated (inventory->weighing, part);
}

static TkPartFinding *
finding_at (const Inventory *inventory, guint position)
{
  return &g_array_index (inventory->findings, TkPartFinding, position);
}

static TkPartFinding *
find_place (const Inventory *inventory, const char *path)
{
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);

  return g_tree_lookup (inventory->places, absolute);
}

static gboolean
list_parts (Inventory *inventory)
{
  GTree *parts = inventory->set->parts->by_index;
  guint position = 0;

  g_array_set_size (inventory->findings, (guint) g_tree_nnodes (parts));
  TK_FOR_EACH_IN_MAP (node, parts) {
    const TkPart *part = g_tree_node_value (node);
    TkPartFinding *finding = finding_at (inventory, position++);

    finding->index = part->index;
    if (!(finding->path = tk_path_join (inventory->folder, part->name))) {
      g_array_set_size (inventory->findings, 0);
      return tk_fail_to (&inventory->period.result->error, TK_ERROR_INVALID, "use the manifest",
          inventory->path, "Part %" G_GUINT64_FORMAT " lies outside its folder on the server",
          part->index);
    }
    finding->holds = TK_NO_PART;
    if (!is_rotated (inventory, part))
      g_tree_insert (inventory->places, g_canonicalize_filename (finding->path, NULL), finding);
  }
  return TRUE;
}

/* The set's report tells of whatever lies in a listed place. But another recording there is left
 * to be checked as well, like a second copy of a part, or an excerpt beside it. */
static void
claim_candidates (Inventory *inventory, const TkCandidates *candidates)
{
  const GPtrArray *members = tk_candidates_of_set (candidates, inventory->set->recording);

  for (guint i = 0; members && i < members->len; i++) {
    TkCandidate *member = members->pdata[i];

    if (!member->claimed && !g_tree_lookup (inventory->members, &member->membership.index) &&
        (find_place (inventory, member->path) || !tk_is_excerpt (member->path)))
      g_tree_insert (inventory->members, &member->membership.index, member);
  }

  for (guint i = 0; i < inventory->findings->len; i++) {
    const TkPartFinding *finding = finding_at (inventory, i);
    TkCandidate *there = tk_candidates_at (candidates, finding->path);

    if (there &&
        (!there->has_header || g_str_equal (there->membership.set, inventory->set->recording)))
      there->claimed = TRUE;
  }
}

/* Returns the state that the part has unless it is found elsewhere. */
static TkPartState
look_at_place (const Inventory *inventory, const TkPart *part, TkPartFinding *finding)
{
  g_autofree char *manifest = tk_manifest_of_file (finding->path);
  TkMembership there;
  const gboolean has_header = tk_manifest_peek (manifest, &there);
  const gboolean is_ours = g_str_equal (there.set, inventory->set->recording);

  if (is_ours && there.index == part->index)
    return TK_PART_IN_PLACE;
  if (is_rotated (inventory, part))
    return TK_PART_ROTATED;
  if (!part->closed)
    return TK_PART_NOT_BEGUN;
  if (is_ours)
    finding->holds = there.index;
  if (has_header)
    return is_ours ? TK_PART_MISSING : TK_PART_FOREIGN;
  if (tk_path_exists (manifest))
    return TK_PART_IN_PLACE; /* its check will tell what is wrong with it */
  return tk_path_exists (finding->path) ? TK_PART_NO_MANIFEST : TK_PART_MISSING;
}

/* A recorder may have reused the candidate's name since it was looked at. */
static gboolean
is_unchanged (const TkCandidate *candidate)
{
  g_autofree char *manifest = tk_manifest_of_file (candidate->path);
  TkMembership now;

  return tk_manifest_peek (manifest, &now) && now.index == candidate->membership.index;
}

static void
locate (const Inventory *inventory, const TkPart *part, TkPartFinding *finding)
{
  TkCandidate *member = g_tree_lookup (inventory->members, &part->index);

  finding->state = look_at_place (inventory, part, finding);
  if (finding->state == TK_PART_IN_PLACE) {
    finding->found = g_strdup (finding->path);
  } else if (member && is_unchanged (member)) {
    /* Whoever opens the listed name must not get anything else. */
    const gboolean has_stand_in = !is_rotated (inventory, part) && tk_path_exists (finding->path);

    finding->found = g_strdup (member->path);
    finding->state = has_stand_in || find_place (inventory, finding->found) ? TK_PART_MISPLACED
                                                                            : TK_PART_RENAMED;
    member->claimed = TRUE;
  }
}

static gboolean
has_size (const char *path, guint64 size)
{
  g_autoptr (TkInput) input = tk_input_open (path, NULL, NULL);

  return input && input->size == size;
}

/* A recorder that is still running may have reused a name or retired a part since the set's
 * manifest was read. It has then said so there first. */
static gboolean
is_rotated_by_now (Inventory *inventory, const TkPart *part)
{
  const TkManifest *known =
      inventory->newer && inventory->newer->manifest ? inventory->newer->manifest : inventory->set;

  if (!known->sealed && !has_size (inventory->path, known->file_size)) {
    tk_result_free (inventory->newer);
    inventory->newer = tk_checker_read (inventory->checker, inventory->path);
  }

  const TkManifest *newer = inventory->newer ? inventory->newer->manifest : NULL;
  const TkPart *now = newer && newer->parts && newer->faults.total == 0 &&
          g_strcmp0 (newer->recording, inventory->set->recording) == 0
      ? tk_parts_find (newer->parts, part->index)
      : NULL;
  const TkWeighedNotice *notice =
      now ? g_tree_lookup (inventory->newer->weighing->retired, &part->index) : NULL;
  return now &&
      (tk_weighing_is_rotated (inventory->newer->weighing, now) ||
          (notice && !g_tree_lookup (inventory->weighing->retired, &part->index)));
}

/* What the hash that is expected of the set pins of a part, or NULL. */
static const TkDigest *
expected_of (const Inventory *inventory, const TkPart *part)
{
  const guint64 line = inventory->weighing->reach[TK_BY_HASH].line;

  if (line > 0)
    return part->closed && part->closed <= line ? &part->receipt : NULL;
  return inventory->weighing->vouched[TK_BY_HASH] == TK_VOUCHED_CONTENT ? &part->top : NULL;
}

/* The timestamp of a set speaks for its parts through their receipts, so none is asked of them. So
 * do its fields. So does its signature, where a part's own may be lacking, as with a token, or may
 * have no timestamp that outlives its certificate. @part is NULL where no evidence of the set's
 * counts. */
static TkResult *
check_as_part (
    const Inventory *inventory, const char *path, const char *manifest, const TkPart *part)
{
  TkChecker checker = *inventory->checker;
  TkEvidence *evidence = &checker.options.evidence;
  const guint64 signed_line = inventory->weighing->reach[TK_BY_KEY].line;

  evidence->expected = part ? expected_of (inventory, part) : NULL;
  evidence->authorities = NULL;
  evidence->follows = evidence->values = NULL;
  evidence->is_spoken_for =
      signed_line > 0 && (inventory->set->has_token || inventory->set->certificates);
  if (evidence->is_spoken_for && part && part->closed && part->closed <= signed_line)
    evidence->signed_receipt = &part->receipt;
  if (part && part->closed && tk_weighing_vouches_for (inventory->weighing, part->closed))
    evidence->required = NULL;
  checker.options.takes_excerpts = FALSE;
  checker.options.may_miss = TRUE;
  return tk_checker_check (&checker, path, manifest);
}

static TkResult *
check_file (const Inventory *inventory, const TkPart *part, TkPartFinding *finding)
{
  if (!tk_path_exists (finding->found)) {
    finding->state = is_rotated (inventory, part) ? TK_PART_ROTATED
        : part->closed                            ? TK_PART_MISSING
                                                  : TK_PART_NOT_BEGUN;
    g_clear_pointer (&finding->found, g_free);
    return NULL;
  }

  g_autofree char *manifest = tk_manifest_of_file (finding->found);
  TkResult *result = check_as_part (inventory, finding->found, manifest, part);
  const TkManifest *own = result->manifest;

  if (part->closed && own && !own->refusal && !tk_manifest_is_of_part (own, part))
    finding->state = TK_PART_RESEALED;
  return result;
}

static gboolean
is_outside_span (const TkResult *result)
{
  return result->partial && result->checked_segments == 0;
}

static void
check_part (Inventory *inventory, TkPartFinding *finding)
{
  const TkPart *part = tk_parts_find (inventory->set->parts, finding->index);

  locate (inventory, part, finding);
  g_autoptr (TkResult) result = finding->found ? check_file (inventory, part, finding) : NULL;

  const gboolean looks_right = tk_part_meanings[finding->state].verdict == TK_VERDICT_INTACT &&
      (!result ||
          (result->verdict == TK_VERDICT_INTACT || result->verdict == TK_VERDICT_INCOMPLETE));
  const gboolean is_being_replaced = is_rotated (inventory, part) && !inventory->set->sealed &&
      g_strcmp0 (finding->found, finding->path) == 0;

  if (!looks_right && (is_being_replaced || is_rotated_by_now (inventory, part))) {
    finding->state = TK_PART_ROTATED;
    finding->holds = TK_NO_PART;
  } else if (result) {
    result->within_set = TRUE;
    finding->verdict = result->verdict;
    finding->content = result->content;
    finding->is_outside = is_outside_span (result);
    if (result->manifest)
      tk_find_readings (result->manifest, &inventory->period.result->clock);
    if (result->partial)
      tk_set_period_add (&inventory->period, result);
    if (!tk_part_is_passed_over (finding))
      inventory->show (g_steal_pointer (&result), inventory->data);
  }

  const TkWeighedNotice *retirement = g_tree_lookup (inventory->weighing->retired, &part->index);
  if (retirement && finding->state == TK_PART_MISSING && finding->holds == TK_NO_PART &&
      !tk_path_exists (finding->path)) {
    finding->state = retirement->name ? TK_PART_RETIRED : TK_PART_RETIRED_UNTRUSTED;
    inventory->period.has_retired = TRUE;
  } else if (retirement && finding->found) {
    tk_remarks_add (&inventory->period.result->notes,
        "part %" G_GUINT64_FORMAT " is retired, and is still there as %s", part->index,
        finding->found);
  }
  inventory->period.has_rotated |=
      finding->state == TK_PART_ROTATED || inventory->period.has_retired;
}

/* Files may have changed places while their manifests stayed. @suspects are those that do not match
 * the manifest beside them. */
static void
trace_file (const Inventory *inventory, TkPartFinding *finding, const GPtrArray *suspects)
{
  const TkPart *part = tk_parts_find (inventory->set->parts, finding->index);
  g_autofree char *manifest = tk_manifest_of_file (finding->path);

  for (guint i = 0, tries = 0; part->closed && i < suspects->len && tries < MAX_TRIES; i++) {
    TkPartFinding *place = suspects->pdata[i];

    if (place == finding || !has_size (place->path, part->size))
      continue;
    tries++;

    g_autoptr (TkResult) result = check_as_part (inventory, place->path, manifest, NULL);
    if (result->content == TK_VERDICT_INTACT && !is_outside_span (result)) {
      g_free (finding->found);
      finding->found = g_strdup (place->path);
      finding->state = TK_PART_MISPLACED;
      place->holds = finding->index;
      return;
    }
  }
}

static void
trace_files (const Inventory *inventory)
{
  g_autoptr (GPtrArray) suspects = g_ptr_array_new ();
  g_autoptr (GPtrArray) lost = g_ptr_array_new ();

  for (guint i = 0; i < inventory->findings->len; i++) {
    TkPartFinding *finding = finding_at (inventory, i);
    const gboolean differs =
        finding->state == TK_PART_IN_PLACE && finding->content == TK_VERDICT_MODIFIED;

    if (differs)
      g_ptr_array_add (suspects, finding);
    if (differs || finding->state == TK_PART_MISSING)
      g_ptr_array_add (lost, finding);
  }
  /* Each is compared with each, and damage all over is no swap. */
  for (guint i = 0; i < lost->len && (guint64) lost->len * suspects->len <= 1000000; i++)
    trace_file (inventory, lost->pdata[i], suspects);
}

static void
mark_swaps (const Inventory *inventory)
{
  for (guint i = 0; i < inventory->findings->len; i++) {
    TkPartFinding *finding = finding_at (inventory, i);
    const TkPartFinding *place =
        finding->state == TK_PART_MISPLACED ? find_place (inventory, finding->found) : NULL;

    if (place && place->index == finding->holds)
      finding->state = TK_PART_SWAPPED;
  }
}

/* Adding to the findings moves them, so this comes last. */
static void
add_unlisted (Inventory *inventory)
{
  TK_FOR_EACH_IN_MAP (node, inventory->members) {
    const TkCandidate *member = g_tree_node_value (node);
    TkPartFinding finding = { member->membership.index, .state = TK_PART_UNLISTED,
      .holds = TK_NO_PART };

    if (!tk_parts_find (inventory->set->parts, finding.index)) {
      finding.path = g_strdup (member->path);
      g_array_append_val (inventory->findings, finding);
    }
  }
  g_array_sort (inventory->findings, tk_integers_compare);
}

/* A server that has not answered for a name must not make a part look out of place. */
static void
discount_network (const Inventory *inventory, const TkCandidates *candidates)
{
  for (guint i = 0; tk_is_remote (inventory->path) && i < inventory->findings->len; i++) {
    TkPartFinding *finding = finding_at (inventory, i);
    g_autoptr (TkInput) there =
        finding->state == TK_PART_MISPLACED || finding->state == TK_PART_MISSING
        ? tk_input_open (finding->path, NULL, NULL)
        : NULL;

    if (there || (finding->state != TK_PART_MISPLACED && finding->state != TK_PART_MISSING))
      continue;
    if (tk_candidates_are_in_doubt (candidates) || tk_path_exists (finding->path))
      finding->state = TK_PART_UNREACHABLE;
  }
}

TkResult *
tk_set_check (const TkChecker *checker, const char *path, const TkListing *listing,
    const TkCandidates *candidates, TkResultFunction show, gpointer data)
{
  g_auto (TkListing) own = { NULL };

  if (!listing)
    tk_listing_load_beside (&own, path, checker->meter);

  TkResult *result = tk_checker_read (checker, path);
  g_autofree char *folder = g_path_get_dirname (path);
  g_autoptr (GTree) members = tk_map_of_integers_new (NULL);
  g_autoptr (GTree) places = tk_map_of_strings_new (g_free, NULL);
  Inventory inventory = { checker, result->manifest, result->weighing, path, folder, result->parts,
    members, places, show, data, { result, checker->options.period, TK_NO_PERIOD, TK_NO_PERIOD } };

  if (!result->manifest)
    return result;
  result->compared = tk_checker_accepts (result, TRUE) && list_parts (&inventory);
  if (result->compared) {
    claim_candidates (&inventory, candidates);
    for (guint i = 0; i < result->parts->len; i++)
      check_part (&inventory, finding_at (&inventory, i));
    trace_files (&inventory);
    mark_swaps (&inventory);
    discount_network (&inventory, candidates);
    tk_set_compare_playlist (result, listing ? listing : &own);
    add_unlisted (&inventory);
    tk_result_free (inventory.newer);
    if (inventory.period.asked)
      tk_set_period_finish (&inventory.period);
  }
  tk_judge (result);
  return result;
}
