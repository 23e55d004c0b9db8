/* Reads what a line says beside the content: fields, markers, certificates and notices. */
#include "manifest/getters.h"

#include "evidence/certificate.h"

static gboolean
has_field (const GArray *fields, const char *name)
{
  for (guint i = 0; i < fields->len; i++)
    if (g_ascii_strcasecmp (g_array_index (fields, TkValue, i).name, name) == 0)
      return TRUE;
  return FALSE;
}

static void
read_fields (TkLine *header, json_t *object)
{
  TkLine listed = { object };
  const char *name;
  json_t *unused;

  require (&listed, "", json_is_object (object) && json_object_size (object) <= TK_MAX_FIELDS);
  header->fields = g_array_new (FALSE, FALSE, sizeof (TkValue));
  g_array_set_clear_func (header->fields, (GDestroyNotify) tk_value_clear);
  json_object_foreach (object, name, unused)
  {
    const TkDigest commitment = get_digest (&listed, name);

    require (&listed, name, tk_name_is_legal (name) && !has_field (header->fields, name));
    if (!listed.bad)
      g_array_append_vals (
          header->fields, &(TkValue){ g_strdup (name), .commitment = commitment }, 1);
  }
  require (header, "fields", !listed.bad);
}

static void
read_link (TkLine *header, const json_t *object)
{
  TkLine link = { object };

  header->link.receipt = get_digest (&link, "receipt");
  if (field (&link, "recording"))
    g_strlcpy (
        header->link.recording, get_uuid (&link, "recording"), sizeof header->link.recording);
  header->has_link = !link.bad;
  require (header, "follows", !link.bad);
}

static void
read_certificates (TkLine *header, const json_t *list)
{
  const gsize count = json_array_size (list);

  require (header, "certificates", count > 0 && count <= TK_MAX_CERTIFICATES);
  header->certificates = g_new0 (char *, TK_MAX_CERTIFICATES + 1);
  for (gsize i = 0; i < count && !header->bad; i++) {
    header->certificates[i] = g_strdup (json_string_value (json_array_get (list, i)));
    require (header, "certificates", header->certificates[i] != NULL);
  }
}

void
tk_line_read_context (TkLine *header)
{
  header->has_token = json_is_true (field (header, "token"));
  if (field (header, "fields"))
    read_fields (header, field (header, "fields"));
  if (field (header, "follows"))
    read_link (header, field (header, "follows"));
  if (field (header, "certificates"))
    read_certificates (header, field (header, "certificates"));
}

void
tk_line_read_marker (TkLine *line)
{
  line->marker.value.commitment = get_digest (line, "commitment");
  line->marker.time = (gint64) get_integer (line, "time_us");
  line->marker.clock = get_clock (line);
}

static const char *
get_reason (TkLine *line)
{
  const char *reason = get_string (line, "reason");

  require (line, "reason", !tk_text_find_fault (reason));
  return reason;
}

static void
read_notice (TkLine *line, TkDomain domain)
{
  line->notice.domain = domain;
  line->notice.time = g_strdup (get_date (line, "time"));
  require (line, "critical", json_is_true (field (line, "critical")));
}

static TkSegmentRun
get_run (TkLine *cut, const json_t *numbers)
{
  const gboolean has_track = cut->covers == TK_COVERS_FRAMES;
  const guint64 track = has_track ? integer_in (cut, "segments", json_array_get (numbers, 2)) : 0;

  require (cut, "segments", json_array_size (numbers) == 2U + has_track && track < TK_MAX_TRACKS);
  return (TkSegmentRun){ integer_in (cut, "segments", json_array_get (numbers, 0)),
    integer_in (cut, "segments", json_array_get (numbers, 1)),
    has_track ? (int) track : TK_ALL_TRACKS };
}

void
tk_line_read_redaction (TkLine *line)
{
  const json_t *list = field (line, "cuts");
  gsize all_runs = 0;

  read_notice (line, TK_DOMAIN_REDACTION);
  line->notice.cuts = tk_cuts_new ();
  require (line, "cuts", json_array_size (list) > 0 && json_array_size (list) <= TK_MAX_CUTS);

  for (gsize i = 0; i < json_array_size (list) && !line->bad; i++) {
    TkLine own = { json_array_get (list, i), .covers = line->covers };
    const json_t *runs = field (&own, "segments");
    const TkCut *cut = tk_cuts_add (line->notice.cuts, get_reason (&own));

    all_runs += json_array_size (runs);
    require (&own, "segments", json_array_size (runs) > 0 && all_runs <= TK_MAX_CUT_RUNS);
    for (gsize number = 0; number < json_array_size (runs) && !own.bad; number++) {
      const TkSegmentRun run = get_run (&own, json_array_get (runs, number));

      g_array_append_val (cut->runs, run);
    }
    require (line, "cuts", !own.bad);
  }
}

void
tk_line_read_retirement (TkLine *line)
{
  const json_t *list = field (line, "parts");

  read_notice (line, TK_DOMAIN_RETIREMENT);
  line->notice.reason = g_strdup (get_reason (line));
  line->notice.parts = g_array_new (FALSE, FALSE, sizeof (guint64));
  require (line, "parts", json_array_size (list) > 0);
  for (gsize i = 0; i < json_array_size (list); i++) {
    const guint64 index = integer_in (line, "parts", json_array_get (list, i));

    g_array_append_val (line->notice.parts, index);
  }
}
