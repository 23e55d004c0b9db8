/* The details of a report as labelled sentences, for every form in which people read it. */
#pragma once

#include "verify/report.h"

typedef enum {
  TK_TOPIC_FINDINGS, /* what is damaged or not covered */
  TK_TOPIC_IDENTITY,
  TK_TOPIC_VOUCHERS,
  TK_TOPIC_PROVED,
  TK_TOPIC_LEFT_OPEN,
} TkTopic;

typedef void (*TkFactFunction) (const char *label, const char *sentence, gpointer data);

/* The report must have a manifest. The sentences may hold any bytes from it or from a file's name.
 */
void tk_facts_tell (const TkReport *report, TkTopic topic, TkFactFunction tell, gpointer data);
