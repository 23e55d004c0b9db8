/* A report on stdout, for people or for programs. */
#pragma once

#include "treekeccak-gio.h"

typedef enum {
  TK_FORM_TEXT,
  TK_FORM_QUIET,      /* nothing for a report that is intact */
  TK_FORM_INSPECTION, /* no verdict unless it is a bad one */
  TK_FORM_JSON,
} TkForm;

void tk_print_report (TkReport *report, TkForm form);

/* A TkFactFunc. With @only_label, it prints no facts that have another. */
void tk_print_fact (
    const char *label, const char *sentence, const char *remedy, gpointer only_label);

/* @sentence, and the option of the command that is its @remedy, if that is not NULL. */
char *tk_add_advice (const char *sentence, const char *remedy);
