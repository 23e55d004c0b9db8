/* libtreekeccak: sealing and verifying recordings, as GObjects on GIO. docs/library.md is the
 * manual.
 *
 *   g_autoptr (TkVerifier) verifier = g_initable_new (TK_TYPE_VERIFIER, NULL, &error, NULL);
 *   g_autoptr (TkReport) report = tk_verifier_verify (verifier, file, NULL, &error);
 *
 * No object but a TkPlaylistWriter changes after it is made, and any number of threads may use one
 * at once. Every call blocks, and none prints or exits. Times are in microseconds. Text for people
 * is UTF-8, with any control character or stray byte spelt out. Later releases may add to any enum
 * but TkVerdict.
 */
#pragma once

#include "treekeccak.h"

#include <gio/gio.h>

G_BEGIN_DECLS

/* The values are the exit statuses of the command. */
typedef enum {
  TK_VERDICT_INTACT = 0,
  TK_VERDICT_MODIFIED = 1,
  TK_VERDICT_UNREADABLE = 2,
  TK_VERDICT_INCOMPLETE = 3,
} TkVerdict;

TK_API const char *tk_verdict_get_name (TkVerdict verdict);

/* From worst to best, the order is modified, unreadable, incomplete, intact. */
TK_API TkVerdict tk_verdict_worse (TkVerdict a, TkVerdict b);

typedef enum {
  TK_SPANS_DAMAGED,
  TK_SPANS_NOT_COVERED,
  TK_SPANS_NOT_VOUCHED,
  TK_SPANS_GAPS,
  TK_SPANS_CHECKED,    /* all that was compared, whatever was found */
  TK_SPANS_LISTED,     /* all that the manifest lists */
  TK_SPANS_OTHER_RUNS, /* that are proved too, and that an export does not hold */
} TkSpanGroup;

typedef enum {
  TK_TOPIC_MEANING, /* of the verdict, in one sentence */
  TK_TOPIC_FINDINGS,
  TK_TOPIC_IDENTITY,
  TK_TOPIC_EVIDENCE,
  TK_TOPIC_PROVED,
  TK_TOPIC_LEFT_OPEN,
  TK_TOPIC_CONTEXT, /* fields, markers, the time of day and the recording before */
} TkTopic;

typedef struct _TkSpan TkSpan;

TK_API GType tk_span_get_type (void);
TK_API const char *tk_span_get_kind (const TkSpan *span);
TK_API gboolean tk_span_get_time (const TkSpan *span, gint64 *start, gint64 *end);
TK_API void tk_span_get_bytes (const TkSpan *span, guint64 *offset, guint64 *size);
TK_API int tk_span_get_track (const TkSpan *span);
TK_API char *tk_span_describe (const TkSpan *span);

typedef struct _TkSigner TkSigner;

TK_API GType tk_signer_get_type (void);
TK_API const char *tk_signer_get_fingerprint (const TkSigner *signer);
TK_API const char *tk_signer_get_trusted_name (const TkSigner *signer);

/**
 * TkFactFunc:
 * @remedy: (nullable): a keyword for what would settle the matter
 * @data: (closure):
 */
typedef void (*TkFactFunc) (
    const char *label, const char *sentence, const char *remedy, gpointer data);

/**
 * TkPartFunc:
 * @has_verdict: %FALSE for a part that was rotated out, or that lies outside a partial check
 * @data: (closure):
 */
typedef void (*TkPartFunc) (guint64 number, gboolean has_verdict, TkVerdict verdict, gpointer data);

#define TK_TYPE_REPORT (tk_report_get_type ())
TK_API
G_DECLARE_FINAL_TYPE (TkReport, tk_report, TK, REPORT, GObject)

TK_API TkVerdict tk_report_get_verdict (TkReport *report);
TK_API const char *tk_report_get_path (TkReport *report);
TK_API const GError *tk_report_get_error (TkReport *report);
TK_API const char *tk_report_get_top (TkReport *report);
TK_API const char *tk_report_get_receipt (TkReport *report);
TK_API const char *tk_report_get_field (TkReport *report, const char *name);
TK_API gboolean tk_report_is_part (TkReport *report);
TK_API GPtrArray *tk_report_list_spans (TkReport *report, TkSpanGroup group);
TK_API GPtrArray *tk_report_list_signers (TkReport *report);
TK_API void tk_report_foreach_part (TkReport *report, TkPartFunc func, gpointer data);
TK_API void tk_report_foreach_fact (
    TkReport *report, TkTopic topic, TkFactFunc func, gpointer data);
TK_API char *tk_report_summarize (TkReport *report);
TK_API char *tk_report_to_json (TkReport *report);

TK_API GType tk_backend_choice_get_type (void);
TK_API GFile *tk_file_new_as_typed (const char *path);

#define TK_TYPE_PROCESSOR (tk_processor_get_type ())
TK_API
G_DECLARE_FINAL_TYPE (TkProcessor, tk_processor, TK, PROCESSOR, GObject)

/**
 * TkAuditFunc:
 * @name: of the file, for people
 * @report: (nullable): %NULL for a file that has no manifest, and is not named like a recording
 * @data: (closure):
 */
typedef void (*TkAuditFunc) (const char *name, TkReport *report, gpointer data);

#define TK_TYPE_VERIFIER (tk_verifier_get_type ())
TK_API
G_DECLARE_FINAL_TYPE (TkVerifier, tk_verifier, TK, VERIFIER, TkProcessor)

TK_API TkReport *tk_verifier_verify (
    TkVerifier *verifier, GFile *file, GCancellable *cancellable, GError **error);
TK_API TkReport *tk_verifier_verify_against (
    TkVerifier *verifier, GFile *file, GFile *manifest, GCancellable *cancellable, GError **error);
TK_API TkReport *tk_verifier_verify_stream (TkVerifier *verifier, GInputStream *stream,
    GInputStream *manifest, GCancellable *cancellable, GError **error);
TK_API gboolean tk_verifier_audit (TkVerifier *verifier, GFile **files, gsize count,
    GCancellable *cancellable, TkAuditFunc func, gpointer data, GError **error);
TK_API gboolean tk_verifier_verify_tracks (TkVerifier *verifier, GFile **files, gsize count,
    GFile *manifest, GCancellable *cancellable, TkAuditFunc func, gpointer data, GError **error);
TK_API TkReport *tk_verifier_inspect (TkVerifier *verifier, GFile *manifest, TkVerdict *best,
    GCancellable *cancellable, GError **error);
TK_API TkReport *tk_verifier_inspect_stream (TkVerifier *verifier, GInputStream *manifest,
    TkVerdict *best, GCancellable *cancellable, GError **error);
TK_API TkReport *tk_verifier_excerpt (TkVerifier *verifier, GFile *file, GFile *manifest,
    gint64 start, gint64 end, GFile *target, gboolean replace, GCancellable *cancellable,
    GError **error);
TK_API TkReport *tk_verifier_excerpt_stream (TkVerifier *verifier, GInputStream *stream,
    GInputStream *manifest, gint64 start, gint64 end, GFile *target, gboolean replace,
    GCancellable *cancellable, GError **error);
TK_API TkReport *tk_verifier_export (TkVerifier *verifier, GFile *file, GFile *manifest,
    gint64 time, GFile *target, GCancellable *cancellable, GError **error);
TK_API TkReport *tk_verifier_extract (
    TkVerifier *verifier, GFile *file, GFile *target, GCancellable *cancellable, GError **error);

/**
 * TkSealFunc:
 * @report: (nullable): as from tk_sealer_seal(), or %NULL where @file was not sealed
 * @error: (nullable): why not
 * @data: (closure):
 */
typedef void (*TkSealFunc) (GFile *file, TkReport *report, const GError *error, gpointer data);

#define TK_TYPE_SEALER (tk_sealer_get_type ())
TK_API
G_DECLARE_FINAL_TYPE (TkSealer, tk_sealer, TK, SEALER, TkProcessor)

TK_API TkReport *tk_sealer_seal (
    TkSealer *sealer, GFile *file, GFile *manifest, GCancellable *cancellable, GError **error);
TK_API TkReport *tk_sealer_seal_stream (TkSealer *sealer, GInputStream *stream, GFile *manifest,
    GCancellable *cancellable, GError **error);
TK_API gboolean tk_sealer_seal_all (TkSealer *sealer, GFile **files, gsize count,
    GCancellable *cancellable, TkSealFunc func, gpointer data, GError **error);
TK_API TkReport *tk_sealer_seal_playlist (
    TkSealer *sealer, GFile *playlist, GCancellable *cancellable, GError **error);
TK_API TkReport *tk_sealer_embed (TkSealer *sealer, GFile *file, GFile *manifest, GFile *target,
    gboolean with_values, GCancellable *cancellable, GError **error);

#define TK_TYPE_PLAYLIST_WRITER (tk_playlist_writer_get_type ())
TK_API
G_DECLARE_FINAL_TYPE (TkPlaylistWriter, tk_playlist_writer, TK, PLAYLIST_WRITER, GObject)

TK_API TkPlaylistWriter *tk_playlist_writer_new (TkSealer *sealer, GFile *playlist, GError **error);
TK_API GOutputStream *tk_playlist_writer_open_fragment (
    TkPlaylistWriter *writer, GFile *fragment, GError **error);
TK_API GOutputStream *tk_playlist_writer_open_playlist (TkPlaylistWriter *writer, GError **error);
TK_API gboolean tk_playlist_writer_retire (
    TkPlaylistWriter *writer, GFile *fragment, const char *reason, GError **error);
TK_API TkReport *tk_playlist_writer_finish (TkPlaylistWriter *writer, GError **error);

/**
 * TkRetireFunc:
 * @file: (nullable): the one that was deleted, or %NULL where the part stays
 * @error: (nullable): why it stays
 * @data: (closure):
 */
typedef void (*TkRetireFunc) (guint64 number, GFile *file, const GError *error, gpointer data);

#define TK_TYPE_CUSTODIAN (tk_custodian_get_type ())
TK_API
G_DECLARE_FINAL_TYPE (TkCustodian, tk_custodian, TK, CUSTODIAN, TkProcessor)

TK_API TkReport *tk_custodian_excerpt (TkCustodian *custodian, GFile *file, GFile *manifest,
    const gint64 *times, gsize count, const char *reason, GFile *target, GCancellable *cancellable,
    GError **error);
TK_API TkReport *tk_custodian_redact (TkCustodian *custodian, GFile *file, GFile *manifest,
    const gint64 *times, gsize time_count, const guint *tracks, gsize track_count,
    const char *const *reasons, GFile *target, GCancellable *cancellable, GError **error);
TK_API gboolean tk_custodian_retire (TkCustodian *custodian, GFile *set, guint64 first,
    guint64 last, gint64 before, const char *reason, GCancellable *cancellable, TkRetireFunc func,
    gpointer data, GError **error);

G_END_DECLS
