/* Walks a file of nested elements by tables, as MP4's boxes, Matroska's elements and RIFF's chunks
 * are. A table lists what may be inside an element, and anything else there is a doubt. */
#pragma once

#include "container/walk/walk.h"

typedef struct _TkRule TkRule;
typedef struct _TkElement TkElement;
typedef struct _TkSyntax TkSyntax;

typedef enum {
  TK_MANY = 1 << 0,    /* it may be there more than once */
  TK_NEEDED = 1 << 1,  /* it must be there */
  TK_ODD = 1 << 2,     /* it changes what plays in a way that no manifest covers */
  TK_USUAL = 1 << 3,   /* it is a number, and is odd unless it has its usual value */
  TK_INERT = 1 << 4,   /* it is padding or a note, which no player acts on */
  TK_NOTES = 1 << 5,   /* beside its listed children it holds notes, under any name */
  TK_STREAMS = 1 << 6, /* it may have no stated size, or be cut short with the file */
  TK_NEXT = 1 << 7, /* it comes right after what the row before names; or first, in the first row */
} TkRuleFlags;

struct _TkRule {
  const char *name; /* NULL ends a table */
  guint32 id;       /* 0 where the four letters of the name are the id */
  guint flags;
  const TkRule *children; /* or NULL */
  /* Optional. It is called once the children have been walked. */
  void (*take) (TkElement *element);
  guint64 usual;
  guint skip; /* the bytes before its children */
};

struct _TkElement {
  TkWalk *walk;
  const TkSyntax *syntax;
  gpointer state; /* the container's own */

  guint32 id;
  const TkRule *rule; /* NULL where it is unknown */
  guint64 start, content, end;
  gboolean is_unsized; /* it ends where something comes that cannot be in it */

  /* Of each kind of child, the first is kept for as long as this one is, unless there may be many
   * and they have been taken. So memory does not grow with the file. */
  TkElement *parent, *children, *next;
};

struct _TkSyntax {
  const char *noun;
  gboolean has_letters; /* for ids */
  guint alignment;      /* of the start of each element */

  /* Sets the id, the content and the end of @element from the head at its start. */
  gboolean (*read_head) (TkElement *element);
  const TkRule *anywhere; /* what may be in any element */

  /* Optional. Whether a note has the name of something that a lax player would act on. */
  gboolean (*is_reserved) (guint32 id);
  const char *sync_mark; /* that inert elements must not hold; or NULL */
};

/* Walks the whole file by the children of @rule, and then has it take the file. */
void tk_elements_walk (TkWalk *walk, const TkSyntax *syntax, const TkRule *rule, gpointer state);

/* For an element whose table depends on its content. Walks what follows its first @skip bytes. */
void tk_element_walk_children (TkElement *element, const TkRule *table, guint64 skip);

/* Adds the doubt: the box "edts", and then @trouble. Returns FALSE. */
gboolean tk_element_doubt (const TkElement *element, const char *trouble);

/* Returns @holds, and adds that doubt if it is FALSE. */
static inline gboolean
tk_element_check (const TkElement *element, gboolean holds, const char *trouble)
{
  if (!holds)
    tk_element_doubt (element, trouble);
  return holds != FALSE;
}

/* The rest take NULL for an element that is absent, and then give NULL, 0 or FALSE. */

/* @path is names with slashes between them. */
TkElement *tk_element_find (const TkElement *element, const char *path);

gboolean tk_element_is (const TkElement *element, const char *name);
guint64 tk_element_size (const TkElement *element);
TkRange tk_element_range (const TkElement *element);

/* A number that lies @at bytes into its content; or 0 where it would reach past the end. */
guint64 tk_element_big (const TkElement *element, guint64 at, gsize size);
guint64 tk_element_little (const TkElement *element, guint64 at, gsize size);

/* All of its content as one big-endian number, or @usual where it is absent or empty. */
guint64 tk_element_number (const TkElement *element, guint64 usual);

const TkRule *tk_rules_find (const TkRule *table, guint32 id);

/* Whether the four letters of @id are among @names, which have one space between them. */
gboolean tk_letters_are_among (guint32 id, const char *names);
