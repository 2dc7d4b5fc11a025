/* Errors. A message names what and where; its last line may be "hint: the next thing to try". */
#pragma once

#include <glib.h>

#define VC_ERROR (vc_error_quark ())

typedef enum
{
  VC_ERROR_CONFLICT, /* a change does not fit */
  VC_ERROR_PARTLY,   /* a part of a change is there already */
  VC_ERROR_MISMATCH, /* content is not what its pin says */
  VC_ERROR_REFUSED,  /* unsafe, past a limit, or would lose somebody's work */
  VC_ERROR_INVALID,  /* a wrong call, or input that cannot be read */
  VC_ERROR_MISSING,  /* not to be had: offline, or at none of its URLs */
  VC_ERROR_SYSTEM,   /* the disk or the network failed */
} VcError;

GQuark vc_error_quark (void);

void vc_error_set (GError **error, VcError code, const char *format, ...) G_GNUC_PRINTF (3, 4);

/* Sets VC_ERROR_SYSTEM with errno's text after the message. errno is kept. */
void vc_error_set_errno (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Adds a "hint:" line to an error that is set. */
void vc_error_hint (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Moves @more into @all, below any message that is there, so one run can name every failure. */
void vc_error_collect (GError **all, GError *more);

/* These set @error and give FALSE (or NULL), for `return vc_fail (...)`. */
#define vc_fail(error, ...) (vc_error_set (error, __VA_ARGS__), FALSE)
#define vc_fail_null(error, ...) (vc_error_set (error, __VA_ARGS__), NULL)
#define vc_fail_errno(error, ...) (vc_error_set_errno (error, __VA_ARGS__), FALSE)
#define vc_fail_errno_null(error, ...) (vc_error_set_errno (error, __VA_ARGS__), NULL)
