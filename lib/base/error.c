#include "base/error.h"

#include <errno.h>
#include <string.h>

GQuark
vc_error_quark (void)
{
  return g_quark_from_static_string ("vendorctl-error");
}

static void
append (GError *error, const char *separator, const char *text)
{
  g_autofree char *before = error->message;
  error->message = g_strconcat (before, separator, text, NULL);
}

void
vc_error_set (GError **error, VcError code, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_propagate_error (error, g_error_new_valist (VC_ERROR, (int) code, format, arguments));
  va_end (arguments);
}

void
vc_error_set_errno (GError **error, const char *format, ...)
{
  int cause = errno;
  va_list arguments;
  va_start (arguments, format);
  GError *made = g_error_new_valist (VC_ERROR, VC_ERROR_SYSTEM, format, arguments);
  va_end (arguments);
  append (made, ": ", strerror (cause));
  g_propagate_error (error, made);
  errno = cause;
}

void
vc_error_hint (GError **error, const char *format, ...)
{
  if (error == NULL || *error == NULL)
    return;
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *hint = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  append (*error, "\nhint: ", hint);
}

void
vc_error_collect (GError **all, GError *more)
{
  if (more == NULL)
    return;
  if (all == NULL || *all == NULL)
    {
      g_propagate_error (all, more);
      return;
    }
  /* A run of failures with one cure says it once, at its end. */
  char *last_line = strrchr ((*all)->message, '\n');
  if (last_line != NULL && g_str_has_prefix (last_line, "\nhint: ")
      && g_str_has_suffix (more->message, last_line))
    *last_line = '\0';
  append (*all, "\nerror: ", more->message);
  g_error_free (more);
}
