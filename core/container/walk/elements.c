#include "container/walk/elements.h"

#include "container/container.h"

/* Some tables hold themselves, as Matroska's chapters do. */
#define MAX_DEPTH 16

/* QuickTime may end a list with a few zeros. */
#define MAX_TERMINATOR 7

static guint32
id_of (const TkRule *rule)
{
  return rule->id ? rule->id : (guint32) tk_read_big_endian ((const guint8 *) rule->name, 4);
}

const TkRule *
tk_rules_find (const TkRule *table, guint32 id)
{
  for (; table && table->name; table++)
    if (id_of (table) == id)
      return table;
  return NULL;
}

gboolean
tk_letters_are_among (guint32 id, const char *names)
{
  for (gsize at = 0, length = strlen (names); at + 4 <= length; at += 5)
    if (tk_read_big_endian ((const guint8 *) names + at, 4) == id)
      return TRUE;
  return FALSE;
}

gboolean
tk_element_doubt (const TkElement *element, const char *trouble)
{
  const guint32 id = GUINT32_TO_BE (element->id);
  g_autofree char *letters = g_strndup ((const char *) &id, sizeof id);
  g_autofree char *name = element->rule ? g_strescape (element->rule->name, NULL)
      : element->syntax->has_letters    ? g_strescape (letters, NULL)
                                        : g_strdup_printf ("0x%X", element->id);

  if (element->parent)
    tk_structure_doubt (element->walk->structure, tk_element_range (element), "the %s \"%s\" %s",
        element->syntax->noun, name, trouble);
  else
    tk_structure_doubt (
        element->walk->structure, tk_element_range (element), "the file %s", trouble);
  return FALSE;
}

static TkElement *
find_child (const TkElement *parent, const char *name, gsize length)
{
  TkElement *child = parent->children;

  while (child && (strncmp (child->rule->name, name, length) != 0 || child->rule->name[length]))
    child = child->next;
  return child;
}

TkElement *
tk_element_find (const TkElement *element, const char *path)
{
  const gsize length = strcspn (path, "/");
  TkElement *child = element ? find_child (element, path, length) : NULL;

  return path[length] ? tk_element_find (child, path + length + 1) : child;
}

gboolean
tk_element_is (const TkElement *element, const char *name)
{
  return element && element->rule && g_str_equal (element->rule->name, name);
}

guint64
tk_element_size (const TkElement *element)
{
  return element ? element->end - element->content : 0;
}

TkRange
tk_element_range (const TkElement *element)
{
  return (TkRange){ element->start, element->end - element->start };
}

guint64
tk_element_big (const TkElement *element, guint64 at, gsize size)
{
  return element && at + size <= tk_element_size (element)
      ? tk_walk_big (element->walk, element->content + at, size)
      : 0;
}

guint64
tk_element_little (const TkElement *element, guint64 at, gsize size)
{
  return element && at + size <= tk_element_size (element)
      ? tk_walk_little (element->walk, element->content + at, size)
      : 0;
}

guint64
tk_element_number (const TkElement *element, guint64 usual)
{
  const guint64 size = tk_element_size (element);

  return size == 0 ? usual : size > 8 ? G_MAXUINT64 : tk_element_big (element, 0, size);
}

static void
free_children (TkElement *element)
{
  for (TkElement *child; (child = element->children);) {
    element->children = child->next;
    free_children (child);
    g_free (child);
  }
}

static gboolean
is_too_deep (const TkElement *element)
{
  guint depth = 0;

  for (; element; element = element->parent)
    depth++;
  return depth > MAX_DEPTH;
}

static void
check_inert (const TkElement *element)
{
  const char *mark = element->syntax->sync_mark;

  if (mark && tk_walk_finds (element->walk, element->start + 1, element->end, mark))
    tk_element_doubt (element, "holds what a player that seeks may take for media");
}

static void
take_unknown (const TkElement *element)
{
  const TkRule *around = element->parent->rule;
  const TkSyntax *syntax = element->syntax;

  if (!around || !(around->flags & TK_NOTES))
    tk_element_doubt (element, "is unknown in this place");
  else if (syntax->is_reserved && syntax->is_reserved (element->id))
    tk_element_doubt (element, "lies among notes, where some players would act on it");
  else
    check_inert (element);
}

static void
take_known (TkElement *element)
{
  const TkRule *rule = element->rule;

  if (rule->flags & TK_ODD ||
      (rule->flags & TK_USUAL && tk_element_number (element, rule->usual) != rule->usual))
    tk_element_doubt (element, "changes what plays in a way that the manifest does not cover");
  else if (rule->flags & TK_INERT)
    check_inert (element);
  else if (rule->children && tk_element_check (element, !is_too_deep (element), "lies too deep"))
    tk_element_walk_children (element, rule->children, rule->skip);

  if (rule->take && tk_walk_goes_on (element->walk))
    rule->take (element);
}

/* Returns whether @child lies within its parent, as it must. */
static gboolean
fit (TkElement *child)
{
  const guint64 limit = child->parent->end;
  const gboolean streams = child->rule && child->rule->flags & TK_STREAMS;
  const gboolean fits =
      child->is_unsized ? streams : child->end <= limit || (streams && limit == child->walk->size);

  child->end = child->is_unsized ? limit : MIN (child->end, limit);
  return tk_element_check (child, fits,
      limit == child->walk->size ? "is cut short by the end of the file"
                                 : "reaches out of the one that it is in");
}

static gboolean
is_terminator (const TkElement *parent, guint64 at)
{
  return parent->syntax->has_letters && parent->end - at <= MAX_TERMINATOR &&
      tk_walk_big (parent->walk, at, parent->end - at) == 0;
}

/* Walks @child, and frees it unless it is to be kept. Returns where it ends. */
static guint64
take_child (TkElement *child, gboolean is_first)
{
  if (!child->rule)
    take_unknown (child);
  else if (tk_element_check (child, is_first || child->rule->flags & TK_MANY, "is there twice"))
    take_known (child);

  const guint64 end = child->end;
  if (child->rule && is_first && !(child->rule->flags & TK_MANY && child->rule->take)) {
    child->next = child->parent->children;
    child->parent->children = child;
  } else {
    free_children (child);
    g_free (child);
  }
  return end;
}

void
tk_element_walk_children (TkElement *element, const TkRule *table, guint64 skip)
{
  const TkSyntax *syntax = element->syntax;
  TkWalk *walk = element->walk;
  guint64 at = element->content + skip, taken = 0;
  const TkRule *due = table;

  if (!tk_element_check (element, at <= element->end, "is too short"))
    return;
  while (at < element->end && tk_walk_goes_on (walk) && !is_terminator (element, at)) {
    TkElement child = { walk, syntax, element->state, .start = at, .parent = element };

    if (!syntax->read_head (&child) || child.content > element->end) {
      tk_walk_doubt (walk, at, element->end, "this is no %s", syntax->noun);
      return;
    }

    const TkRule *own = tk_rules_find (table, child.id);
    child.rule = own ? own : tk_rules_find (syntax->anywhere, child.id);
    if (!child.rule && element->is_unsized && element->parent->rule &&
        tk_rules_find (element->parent->rule->children, child.id)) {
      element->end = at;
      break;
    }
    if (!fit (&child))
      return;

    if (own && own->flags & TK_NEXT)
      tk_element_check (&child, own == due, "is not where some players look for it");
    due = own ? own + 1 : NULL;
    taken |= own && own->flags & TK_NEEDED ? (guint64) 1 << (own - table) : 0;
    at = take_child (g_memdup2 (&child, sizeof child),
        child.rule && !find_child (element, child.rule->name, strlen (child.rule->name)));
    at += (at - child.start) % syntax->alignment;
  }

  for (const TkRule *rule = table; rule->name && tk_walk_goes_on (walk); rule++) {
    if (rule->flags & TK_NEEDED && !(taken >> (rule - table) & 1)) {
      g_autofree char *trouble = g_strdup_printf ("has no \"%s\"", rule->name);

      tk_element_doubt (element, trouble);
    }
  }
}

void
tk_elements_walk (TkWalk *walk, const TkSyntax *syntax, const TkRule *rule, gpointer state)
{
  TkElement file = { walk, syntax, state, .rule = rule, .end = walk->size };

  take_known (&file);
  free_children (&file);
}
