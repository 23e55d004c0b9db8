#include "verify/set-checker.h"

#include "manifest/membership.h"
#include "manifest/names.h"
#include "table-keys.h"
#include "verify/set-span.h"
#include "verify/verdict.h"

#include <string.h>
#include <sys/stat.h>

/* Files of the right size that are tried for a part whose own file is not it. */
#define MAX_TRIES 4

typedef struct {
  TkChecker *checker;
  const TkManifest *set;
  const char *path; /* of that manifest */
  const char *folder;
  GArray *findings; /* of TkPartFinding, by index */

  GHashTable *members; /* from an index to the TkCandidate that says it is that part */
  GHashTable *places;  /* from the absolute path of a listed name to its latest TkPartFinding */

  TkReportFunction show;
  gpointer data;
  TkSetSpan span; /* in a partial check */

  TkManifest *newer; /* the set's, once it has grown */
} Inventory;

static TkPartFinding *
finding_at (const Inventory *inventory, guint position)
{
  return &g_array_index (inventory->findings, TkPartFinding, position);
}

static TkPartFinding *
find_place (const Inventory *inventory, const char *path)
{
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);

  return g_hash_table_lookup (inventory->places, absolute);
}

static void
list_parts (Inventory *inventory)
{
  g_autoptr (GPtrArray) parts = tk_parts_list (inventory->set->parts);

  g_array_set_size (inventory->findings, parts->len);
  for (guint i = 0; i < parts->len; i++) {
    const TkPart *part = parts->pdata[i];
    TkPartFinding *finding = finding_at (inventory, i);

    finding->index = part->index;
    finding->path = g_build_filename (inventory->folder, part->name, NULL);
    finding->holds = TK_NO_PART;
    if (!part->rotated)
      g_hash_table_insert (
          inventory->places, g_canonicalize_filename (finding->path, NULL), finding);
  }
}

/* An excerpt has the header of its part, and is by default written beside it. */
static gboolean
is_excerpt_elsewhere (const Inventory *inventory, const TkCandidate *member)
{
  if (find_place (inventory, member->path))
    return FALSE;

  g_autofree char *path = tk_manifest_of_file (member->path);
  g_autoptr (TkManifest) manifest = tk_checker_load (inventory->checker, path, NULL);
  return manifest && manifest->is_excerpt;
}

/* The set's report tells of whatever lies in a listed place. But another recording there is left
 * to be checked as well, like a second copy of a part. */
static void
claim_candidates (Inventory *inventory, const TkCandidates *candidates)
{
  const GPtrArray *members = tk_candidates_of_set (candidates, inventory->set->recording);

  for (guint i = 0; members && i < members->len; i++) {
    TkCandidate *member = members->pdata[i];

    if (!member->claimed &&
        !g_hash_table_contains (inventory->members, &member->membership.index) &&
        !is_excerpt_elsewhere (inventory, member))
      g_hash_table_insert (inventory->members, &member->membership.index, member);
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
  const gboolean has_header = tk_membership_peek (manifest, &there);
  const gboolean is_ours = g_str_equal (there.set, inventory->set->recording);

  if (is_ours && there.index == part->index)
    return TK_PART_IN_PLACE;
  if (part->rotated)
    return TK_PART_ROTATED;
  if (!part->closed)
    return TK_PART_NOT_BEGUN;
  if (is_ours)
    finding->holds = there.index;
  if (has_header)
    return is_ours ? TK_PART_MISSING : TK_PART_FOREIGN;
  if (g_file_test (manifest, G_FILE_TEST_EXISTS))
    return TK_PART_IN_PLACE; /* its check will tell what is wrong with it */
  return g_file_test (finding->path, G_FILE_TEST_EXISTS) ? TK_PART_NO_MANIFEST : TK_PART_MISSING;
}

/* A recorder may have reused the candidate's name since it was looked at. */
static gboolean
is_unchanged (const TkCandidate *candidate)
{
  g_autofree char *manifest = tk_manifest_of_file (candidate->path);
  TkMembership now;

  return tk_membership_peek (manifest, &now) && now.index == candidate->membership.index;
}

static void
locate (const Inventory *inventory, const TkPart *part, TkPartFinding *finding)
{
  TkCandidate *member = g_hash_table_lookup (inventory->members, &part->index);

  finding->state = look_at_place (inventory, part, finding);
  if (finding->state == TK_PART_IN_PLACE) {
    finding->found = g_strdup (finding->path);
  } else if (member && is_unchanged (member)) {
    /* Whoever opens the listed name must not get anything else. */
    const gboolean has_stand_in = !part->rotated && g_file_test (finding->path, G_FILE_TEST_EXISTS);

    finding->found = g_strdup (member->path);
    finding->state = has_stand_in || find_place (inventory, finding->found) ? TK_PART_MISPLACED
                                                                            : TK_PART_RENAMED;
    member->claimed = TRUE;
  }
}

static gboolean
has_size (const char *path, guint64 size)
{
  struct stat status;

  return stat (path, &status) == 0 && (guint64) status.st_size == size;
}

/* A recorder that is still running may have reused a name since the set's manifest was read. It has
 * then said so there first. */
static gboolean
is_rotated_by_now (Inventory *inventory, const TkPart *part)
{
  const TkManifest *known = inventory->newer ? inventory->newer : inventory->set;

  if (!known->sealed && !has_size (inventory->path, known->file_size)) {
    tk_manifest_free (inventory->newer);
    inventory->newer = tk_checker_load (inventory->checker, inventory->path, NULL);
  }

  const TkManifest *newer = inventory->newer;
  const TkPart *now = newer && newer->parts && newer->faults.total == 0 &&
          g_strcmp0 (newer->recording, inventory->set->recording) == 0
      ? tk_parts_find (newer->parts, part->index)
      : NULL;
  return now && now->rotated;
}

/* What the hash that is expected of the set pins of a part, or NULL. */
static const TkDigest *
expected_of (const Inventory *inventory, const TkPart *part)
{
  const TkDigest *expected = tk_checker_options (inventory->checker)->evidence.expected;
  const guint64 line = inventory->set->reach[TK_BY_HASH].line;

  if (line > 0)
    return part->closed && part->closed <= line ? &part->receipt : NULL;
  return tk_manifest_has_top (inventory->set, expected) ? &part->top : NULL;
}

static gboolean
is_sealed_as_listed (const TkManifest *own, const TkPart *part)
{
  return own->sealed && !own->is_excerpt && own->seal.size == part->size &&
      tk_digest_equal (&own->receipt, &part->receipt) &&
      tk_digest_equal (&own->seal.top, &part->top);
}

static TkReport *
check_file (const Inventory *inventory, const TkPart *part, TkPartFinding *finding)
{
  if (!g_file_test (finding->found, G_FILE_TEST_EXISTS)) {
    finding->state = part->rotated ? TK_PART_ROTATED
        : part->closed             ? TK_PART_MISSING
                                   : TK_PART_NOT_BEGUN;
    g_clear_pointer (&finding->found, g_free);
    return NULL;
  }

  g_autofree char *manifest = tk_manifest_of_file (finding->found);
  TkReport *report = tk_checker_check_part (
      inventory->checker, finding->found, manifest, expected_of (inventory, part));
  const TkManifest *own = report->manifest;

  if (part->closed && own && !own->refusal && !is_sealed_as_listed (own, part))
    finding->state = TK_PART_RESEALED;
  return report;
}

static gboolean
is_outside_span (const TkReport *report)
{
  return report->partial && report->checked_segments == 0;
}

static void
check_part (Inventory *inventory, TkPartFinding *finding)
{
  const TkPart *part = tk_parts_find (inventory->set->parts, finding->index);

  locate (inventory, part, finding);
  g_autoptr (TkReport) report = finding->found ? check_file (inventory, part, finding) : NULL;

  const gboolean looks_right = finding->state <= TK_PART_ROTATED &&
      (!report ||
          (report->verdict == TK_VERDICT_INTACT || report->verdict == TK_VERDICT_INCOMPLETE));
  const gboolean is_being_replaced =
      part->rotated && !inventory->set->sealed && g_strcmp0 (finding->found, finding->path) == 0;

  if (!looks_right && (is_being_replaced || is_rotated_by_now (inventory, part))) {
    finding->state = TK_PART_ROTATED;
    finding->holds = TK_NO_PART;
  } else if (report) {
    report->within_set = finding->checked = TRUE;
    finding->verdict = report->verdict;
    finding->content = report->content;
    finding->is_outside = is_outside_span (report);
    if (report->partial)
      tk_set_span_add (&inventory->span, report);
    if (!tk_part_is_passed_over (finding))
      inventory->show (report, inventory->data);
  }
  inventory->span.has_rotated |= finding->state == TK_PART_ROTATED;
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

    g_autoptr (TkReport) report =
        tk_checker_check_part (inventory->checker, place->path, manifest, NULL);
    if (report->content == TK_VERDICT_INTACT && !is_outside_span (report)) {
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

static int
compare_findings (gconstpointer a, gconstpointer b)
{
  const TkPartFinding *left = a, *right = b;

  return (left->index > right->index) - (left->index < right->index);
}

/* Adding to the findings moves them, so this comes last. */
static void
add_unlisted (Inventory *inventory)
{
  g_autoptr (GList) members = g_hash_table_get_values (inventory->members);

  for (const GList *link = members; link; link = link->next) {
    const TkCandidate *member = link->data;
    TkPartFinding finding = { member->membership.index, .state = TK_PART_UNLISTED,
      .holds = TK_NO_PART };

    if (!tk_parts_find (inventory->set->parts, finding.index)) {
      finding.path = g_strdup (member->path);
      g_array_append_val (inventory->findings, finding);
    }
  }
  g_array_sort (inventory->findings, compare_findings);
}

static void
take_inventory (Inventory *inventory, const TkCandidates *candidates)
{
  list_parts (inventory);
  claim_candidates (inventory, candidates);
  for (guint i = 0; i < inventory->findings->len; i++)
    check_part (inventory, finding_at (inventory, i));
  trace_files (inventory);
  mark_swaps (inventory);
  add_unlisted (inventory);
}

TkReport *
tk_checker_check_set (TkChecker *checker, const char *path, const TkCandidates *candidates,
    TkReportFunction show, gpointer data)
{
  TkReport *report = tk_report_new (path, path);
  const TkManifest *set = report->manifest = tk_checker_load (checker, path, &report->error);

  if (!set)
    return report;
  if (!tk_checker_accepts (report, TRUE) || !set->recording) {
    tk_report_judge_set (report, FALSE, &tk_checker_options (checker)->evidence);
    return report;
  }

  g_autofree char *folder = g_path_get_dirname (path);
  g_autoptr (GHashTable) members = g_hash_table_new (tk_int64_hash, g_int64_equal);
  g_autoptr (GHashTable) places = g_hash_table_new_full (tk_str_hash, g_str_equal, g_free, NULL);
  Inventory inventory = { checker, set, path, folder, report->parts, members, places, show, data,
    TK_SET_SPAN_INIT (report, tk_checker_options (checker)->period) };

  take_inventory (&inventory, candidates);
  tk_manifest_free (inventory.newer);
  if (inventory.span.asked)
    tk_set_span_finish (&inventory.span);
  tk_report_judge_set (report, TRUE, &tk_checker_options (checker)->evidence);
  return report;
}
