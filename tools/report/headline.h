/* How a verdict is shown to people, which also tells what it rests on. */
#pragma once

#include "process/terminal.h"
#include "treekeccak-gio.h"

/* From best to worst. */
typedef enum {
  TK_HEADLINE_INTACT,
  TK_HEADLINE_UNVOUCHED, /* intact, by a manifest that anyone could have written */
  TK_HEADLINE_INCOMPLETE,
  TK_HEADLINE_UNREADABLE,
  TK_HEADLINE_UNTRUSTED, /* modified, only because its signer is not trusted */
  TK_HEADLINE_MODIFIED,
  TK_HEADLINES,
} TkHeadline;

typedef struct {
  const char *word;
  const char *caveat; /* that follows the word on the page, or "" */
  const char *style;  /* its class there */
  TkColor color;
} TkHeadlineLook;

extern const TkHeadlineLook tk_headline_looks[TK_HEADLINES];

TkHeadline tk_headline_of (TkReport *report);
