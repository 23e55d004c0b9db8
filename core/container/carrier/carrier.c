#include "container/carrier/forms.h"

#include "base/error.h"

#include <string.h>

#define MAGIC "treekeccak-carrier-v1 "
#define FOOTER_FORMAT MAGIC "%s %010" G_GSIZE_FORMAT " %010" G_GSIZE_FORMAT "\n"
#define KNOWN "MP4, MOV, Matroska, WebM and MPEG-TS"

static const TkCarrierForm *const forms[] = { &tk_carrier_mp4, &tk_carrier_matroska, &tk_carrier_ts,
  &tk_carrier_m2ts };

typedef struct {
  const TkCarrierForm *form;
  gsize lines, values;
  guint64 start; /* of the tail */
} Footer;

void
tk_write_big_endian (guint8 *bytes, gsize count, guint64 value)
{
  for (; count > 0; value >>= 8)
    bytes[--count] = (guint8) value;
}

static gboolean
refuse_kind (const char *name, GError **error)
{
  return tk_fail (error, TK_ERROR_INVALID, "%s cannot carry a manifest; only " KNOWN " can", name);
}

gboolean
tk_carrier_check_media_type (const char *media_type, GError **error)
{
  for (gsize i = 0; i < G_N_ELEMENTS (forms); i++)
    if (forms[i]->container == tk_container_for_media_type (media_type))
      return TRUE;
  return refuse_kind (media_type, error);
}

static const char *
name_other_kind (TkInput *recording)
{
  static const struct {
    guint64 offset;
    const char *bytes, *name;
  } others[] = { { 8, "AVI ", "AVI" }, { 8, "WAVE", "WAV" }, { 0, "FLV", "FLV" },
    { 0, "OggS", "Ogg" }, { 0, "fLaC", "FLAC" }, { 0, "DKIF", "IVF" }, { 0, "nut/", "NUT" } };

  for (gsize i = 0; i < G_N_ELEMENTS (others); i++)
    if (tk_input_has_at (recording, others[i].offset, others[i].bytes, strlen (others[i].bytes)))
      return others[i].name;
  return "This kind of file";
}

static const TkCarrierForm *
choose_form (TkInput *recording)
{
  for (gsize i = 0; i < G_N_ELEMENTS (forms); i++)
    if (forms[i]->container->recognises (recording) &&
        (!forms[i]->fits || forms[i]->fits (recording)))
      return forms[i];
  return NULL;
}

static void
append_bytes (GByteArray *array, GBytes *bytes)
{
  g_byte_array_append (array, g_bytes_get_data (bytes, NULL), (guint) g_bytes_get_size (bytes));
}

TkCarrier *
tk_carrier_make (TkInput *recording, GBytes *lines, GBytes *values, GError **error)
{
  const TkCarrierForm *form = choose_form (recording);
  const gsize sizes[] = { g_bytes_get_size (lines), g_bytes_get_size (values) };

  if (!form) {
    refuse_kind (name_other_kind (recording), error);
    return NULL;
  }
  if (sizes[0] + sizes[1] > TK_MAX_CARRIED_SIZE) {
    tk_fail (error, TK_ERROR_INVALID, "The manifest is past the limit of 256 MiB");
    return NULL;
  }

  g_autofree char *footer = g_strdup_printf (FOOTER_FORMAT, form->name, sizes[0], sizes[1]);
  g_autoptr (GByteArray) payload = g_byte_array_new ();
  TkWrapping wrapping = { g_byte_array_new () };

  append_bytes (payload, lines);
  append_bytes (payload, values);
  g_byte_array_append (payload, (const guint8 *) footer, TK_FOOTER_SIZE);

  const char *fault = form->wrap (recording, payload, &wrapping);
  const gsize end = wrapping.payload_end ? wrapping.payload_end : wrapping.tail->len;
  g_autoptr (GBytes) tail = g_byte_array_free_to_bytes (wrapping.tail);

  if (fault) {
    tk_fail (error, TK_ERROR_INVALID, "%s", fault);
    return NULL;
  }
  return TK_NEW (TkCarrier, g_bytes_ref (lines), g_bytes_ref (values), g_steal_pointer (&tail),
      wrapping.patch, end - TK_FOOTER_SIZE);
}

static gsize
measure_cells (TkCells cells, gsize payload)
{
  return cells.room ? (payload + cells.room - 1) / cells.room * (cells.head + cells.room)
                    : cells.head + payload;
}

static gboolean
read_footer (TkInput *file, guint64 end, Footer *footer)
{
  char text[TK_FOOTER_SIZE + 1] = "";
  const char *name = text + strlen (MAGIC);

  if (end < TK_FOOTER_SIZE ||
      !tk_input_read (file, end - TK_FOOTER_SIZE, TK_FOOTER_SIZE, text, NULL) ||
      !g_str_has_prefix (text, MAGIC))
    return FALSE;

  footer->lines = MIN (g_ascii_strtoull (name + 4, NULL, 10), TK_MAX_CARRIED_SIZE + 1);
  footer->values = MIN (g_ascii_strtoull (name + 15, NULL, 10), TK_MAX_CARRIED_SIZE + 1);
  for (gsize i = 0; i < G_N_ELEMENTS (forms); i++) {
    g_autofree char *right =
        g_strdup_printf (FOOTER_FORMAT, forms[i]->name, footer->lines, footer->values);
    const gsize size =
        measure_cells (forms[i]->cells, footer->lines + footer->values + TK_FOOTER_SIZE);

    footer->form = forms[i];
    footer->start = end - size;
    if (g_str_equal (text, right))
      return footer->lines + footer->values <= TK_MAX_CARRIED_SIZE && size <= end;
  }
  return FALSE;
}

static gboolean
find_footer (TkInput *file, Footer *footer)
{
  if (!file->can_seek || read_footer (file, file->size, footer))
    return file->can_seek;

  const guint64 index = tk_mp4_measure_last_index (file);
  return index > 0 && read_footer (file, file->size - index, footer);
}

gboolean
tk_carrier_is_in (TkInput *file)
{
  return find_footer (file, &(Footer){ NULL });
}

/* Each has the header's first words within its first two packets or so. */
gboolean
tk_carrier_may_follow (TkInput *stream)
{
  static const char words[] = "{\"type\":\"header\"";
  const guint64 start = stream->size;

  if (!tk_input_hold (stream, (TkRange){ start, (guint64) 2 * 192 }, NULL))
    return FALSE;

  const guint8 *head = stream->pages->data;
  const gsize size = stream->size - start;
  return memmem (head, size, words, strlen (words)) ||
      (size > 8 && memmem (head, 8, "\x47\x1f\xff\x10", 4) && memchr (head, '{', size));
}

static GBytes *
unwrap (GBytes *tail, TkCells cells, gsize payload)
{
  const guint8 *cell = g_bytes_get_data (tail, NULL);

  if (cells.room == 0)
    return g_bytes_new_from_bytes (tail, cells.head, payload);

  g_autoptr (GByteArray) all = g_byte_array_new ();
  for (; all->len < payload; cell += cells.head + cells.room)
    g_byte_array_append (all, cell + cells.head, (guint) cells.room);
  return g_bytes_new (all->data + all->len - payload, payload);
}

TkCarrier *
tk_carrier_find (TkInput *file)
{
  Footer footer;

  if (!find_footer (file, &footer))
    return NULL;

  const gsize size = file->size - footer.start;
  g_autofree guint8 *bytes = g_try_malloc (size);
  if (!bytes || !tk_input_read (file, footer.start, size, bytes, NULL))
    return NULL;

  GBytes *tail = g_bytes_new_take (g_steal_pointer (&bytes), size);
  g_autoptr (GBytes) payload =
      unwrap (tail, footer.form->cells, footer.lines + footer.values + TK_FOOTER_SIZE);

  return TK_NEW (TkCarrier, g_bytes_new_from_bytes (payload, 0, footer.lines),
      g_bytes_new_from_bytes (payload, footer.lines, footer.values), tail,
      footer.form->unpatch ? footer.form->unpatch (file, size) : (TkPatch){ 0 });
}

void
tk_carrier_take_off (const TkCarrier *carrier, TkInput *file)
{
  file->taken_off = g_bytes_get_size (carrier->tail);
  file->size -= file->taken_off;
  file->patch = carrier->patch;
}

void
tk_carrier_put_back (TkInput *file)
{
  file->size += file->taken_off;
  file->taken_off = file->patch.size = 0;
}

void
tk_carrier_free (TkCarrier *carrier)
{
  g_bytes_unref (carrier->lines);
  g_bytes_unref (carrier->values);
  g_bytes_unref (carrier->tail);
  g_free (carrier);
}
