/* Hashes one message as Lee et al. do: all of it on the device, and each level of its tree whole.
 */
#pragma once

#include "base/digest.h"
#include "hash/shape.h"
#include "lee-launch.h"

#define TK_LEE_TREE "keccak576-h6-d4-b128"
#define TK_LEE_MAX_STREAMS 16

/* Who launches the levels (IV-B). */
typedef enum {
  TK_LEE_BY_HOST,
  TK_LEE_BY_MANAGER, /* a kernel, through dynamic parallelism */
  TK_LEE_BY_GRAPH,
  TK_LEE_LAUNCHERS,
} TkLeeLauncher;

typedef struct {
  TkLeeKernel kernel;
  TkLeeLauncher launcher;
  gboolean root_on_gpu;
  guint streams;     /* that the leaves are split over, each with its own copy (IV-F) */
  gboolean resident; /* the message is copied once, and not for each run */
} TkLeeOptions;

/* As the command line has them. Each ends in NULL. */
extern const char *const tk_lee_team_names[];
extern const char *const tk_lee_loop_names[];
extern const char *const tk_lee_launcher_names[];

/* The paper's choices for @team. */
TkLeeOptions tk_lee_options (TkLeeTeam team);

typedef struct _TkLee TkLee;

/* @message should be pinned, and must outlive this. */
TkLee *tk_lee_new (const TkShape *shape, const TkLeeOptions *options, const guint8 *message,
    guint64 size, GError **error);
void tk_lee_free (TkLee *lee);

/* One after the other, any number of times. Several messages can be under way at once. */
gboolean tk_lee_start (TkLee *lee, GError **error);
gboolean tk_lee_finish (TkLee *lee, TkDigest *digest, GError **error);

/* What the product's CPU back end gives. */
gboolean tk_lee_reference (
    const TkShape *shape, const guint8 *message, guint64 size, TkDigest *digest, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkLee, tk_lee_free)
