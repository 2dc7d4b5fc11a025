/* Errors. Each is a GError that also holds a place, hints and further failures. These parts are
 * kept separate until `cmd` prints them.
 *
 * The first line of a message says what is wrong, and any others give details. The message does not
 * include the place. So show an error with vc_error_text or vc_error_summary, and add to one with
 * the functions here, never with g_prefix_error. */
#pragma once

#include <glib.h>

#define VC_ERROR (vc_error_quark ())

typedef enum
{
  VC_ERROR_CONFLICT,   /* a change does not fit */
  VC_ERROR_PARTLY,     /* a part of a change is there already */
  VC_ERROR_LOOKS_DONE, /* a change may be there already, but nothing proves it */
  VC_ERROR_MISMATCH,   /* content is not what its pin says */
  VC_ERROR_REFUSED,    /* unsafe, past a limit, or would lose somebody's work */
  VC_ERROR_INVALID,    /* a wrong call, or input that cannot be read */
  VC_ERROR_MISSING,    /* cannot be fetched: we are offline, or none of its URLs has it */
  VC_ERROR_SYSTEM,     /* the disk or the network failed */
} VcError;

GQuark vc_error_quark (void);

/* Making an error. As everywhere in GLib, @error may be NULL. */

void vc_error_set (GError **error, VcError code, const char *format, ...) G_GNUC_PRINTF (3, 4);

/* The same with a place. @file may be a URL, and @line is 0 for the file as a whole. */
void vc_error_set_at (GError **error, VcError code, const char *file, guint line,
                      const char *format, ...) G_GNUC_PRINTF (5, 6);

/* Sets VC_ERROR_SYSTEM with errno's text after the message. errno is kept. */
void vc_error_set_errno (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* These set @error and give FALSE (or NULL), for `return vc_fail (...)`. */
#define vc_fail(error, ...) (vc_error_set (error, __VA_ARGS__), FALSE)
#define vc_fail_null(error, ...) (vc_error_set (error, __VA_ARGS__), NULL)
#define vc_fail_at(error, ...) (vc_error_set_at (error, __VA_ARGS__), FALSE)
#define vc_fail_at_null(error, ...) (vc_error_set_at (error, __VA_ARGS__), NULL)
#define vc_fail_errno(error, ...) (vc_error_set_errno (error, __VA_ARGS__), FALSE)
#define vc_fail_errno_null(error, ...) (vc_error_set_errno (error, __VA_ARGS__), NULL)

/* Adding to an error. These do nothing unless *@error is set. */

/* Adds the next thing to try. */
void vc_error_hint (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Says what was being worked on, such as "dependency zlib". It is shown before the rest. */
void vc_error_within (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Gives the error a place. If it has one already, the new place is shown first. For example, the
 * line of a step comes before the line of the file that it edits. */
void vc_error_locate (GError **error, const char *file, guint line);

/* Moves @more, which may be NULL, to the end of @all, so that one run can name every failure. The
 * first failure gives the code. */
void vc_error_collect (GError **all, GError *more);

/* Reading an error. All that these give is borrowed from it. */

/* Is its code CONFLICT, PARTLY or LOOKS_DONE, which all mean that a change does not fit? @error may
 * be NULL. */
gboolean vc_error_is_misfit (const GError *error);

/* The place that it was first given, or NULL. @line may be NULL. */
const char *vc_error_place (const GError *error, guint *line);

/* Is its first or its last place in @file? */
gboolean vc_error_has_place (const GError *error, const char *file);

/* Its places and its message, without hints or further failures. */
const char *vc_error_text (const GError *error);
/* The first line of that. */
const char *vc_error_summary (const GError *error);

/* A list that ends with NULL. */
const char *const *vc_error_hints (const GError *error);

/* The failure at @index among those that were collected, or NULL. The first is @error itself. */
const GError *vc_error_failure (const GError *error, guint index);

/* Its text and its hints as one new string, for a row of a report. */
char *vc_error_explain (const GError *error);

/* The texts of all those failures as one new string. Each starts on a line of its own. */
char *vc_error_all_texts (const GError *error);
