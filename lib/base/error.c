#include "base/error.h"

#include <errno.h>
#include <string.h>

/* What GLib keeps for us beside the code and the message. */
typedef struct
{
  char *file;
  guint line;
  char *context;    /* what goes before the place, with its colons */
  char *outer_file; /* of the last place in that */
  GPtrArray *hints;
  GPtrArray *further;   /* GErrors */
  char *text, *summary; /* made from the rest after each change */
} VcErrorPrivate;

static void
vc_error_private_init (VcErrorPrivate *data)
{
  *data = (VcErrorPrivate){ .hints = g_ptr_array_new_null_terminated (1, g_free, TRUE),
                            .further
                            = g_ptr_array_new_with_free_func ((GDestroyNotify) g_error_free) };
}

static void
vc_error_private_copy (const VcErrorPrivate *from, VcErrorPrivate *to)
{
  to->file = g_strdup (from->file);
  to->line = from->line;
  to->context = g_strdup (from->context);
  to->outer_file = g_strdup (from->outer_file);
  to->text = g_strdup (from->text);
  to->summary = g_strdup (from->summary);
  for (guint i = 0; i < from->hints->len; i++)
    g_ptr_array_add (to->hints, g_strdup (from->hints->pdata[i]));
  for (guint i = 0; i < from->further->len; i++)
    g_ptr_array_add (to->further, g_error_copy (from->further->pdata[i]));
}

static void
vc_error_private_clear (VcErrorPrivate *data)
{
  g_free (data->file);
  g_free (data->context);
  g_free (data->outer_file);
  g_free (data->text);
  g_free (data->summary);
  g_ptr_array_unref (data->hints);
  g_ptr_array_unref (data->further);
}

G_DEFINE_EXTENDED_ERROR (VcError, vc_error)

static char *
place_text (const char *file, guint line)
{
  return line > 0 ? g_strdup_printf ("%s:%u", file, line) : g_strdup (file);
}

static void
update_text (GError *error)
{
  VcErrorPrivate *data = vc_error_get_private (error);
  GString *text = g_string_new (data->context);
  if (data->file != NULL)
    {
      g_autofree char *place = place_text (data->file, data->line);
      g_string_append_printf (text, "%s: ", place);
    }
  g_string_append (text, error->message);
  g_free (data->text);
  g_free (data->summary);
  data->summary = g_strndup (text->str, strcspn (text->str, "\n"));
  data->text = g_string_free (text, FALSE);
}

/* Takes over @message. */
static GError *
error_new (VcError code, const char *file, guint line, char *message)
{
  GError *error = g_error_new_literal (VC_ERROR, (int) code, message);
  g_free (message);
  vc_error_get_private (error)->file = g_strdup (file);
  vc_error_get_private (error)->line = line;
  update_text (error);
  return error;
}

/* Our data of *@error. An error that GLib itself made becomes a VC_ERROR_SYSTEM first. */
static VcErrorPrivate *
data_to_change (GError **error)
{
  if ((*error)->domain != VC_ERROR)
    {
      g_autoptr (GError) foreign = *error;
      *error = error_new (VC_ERROR_SYSTEM, NULL, 0, g_strdup (foreign->message));
    }
  return vc_error_get_private (*error);
}

void
vc_error_set (GError **error, VcError code, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_propagate_error (error, error_new (code, NULL, 0, g_strdup_vprintf (format, arguments)));
  va_end (arguments);
}

void
vc_error_set_at (GError **error, VcError code, const char *file, guint line, const char *format,
                 ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_propagate_error (error, error_new (code, file, line, g_strdup_vprintf (format, arguments)));
  va_end (arguments);
}

void
vc_error_set_errno (GError **error, const char *format, ...)
{
  int cause = errno;
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *what = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  vc_error_set (error, VC_ERROR_SYSTEM, "%s: %s", what, strerror (cause));
  errno = cause;
}

void
vc_error_hint (GError **error, const char *format, ...)
{
  if (error == NULL || *error == NULL)
    return;
  /* After several failures, it goes with the last. */
  VcErrorPrivate *data = data_to_change (error);
  if (data->further->len > 0)
    data = vc_error_get_private (data->further->pdata[data->further->len - 1]);
  va_list arguments;
  va_start (arguments, format);
  g_ptr_array_add (data->hints, g_strdup_vprintf (format, arguments));
  va_end (arguments);
}

void
vc_error_within (GError **error, const char *format, ...)
{
  if (error == NULL || *error == NULL)
    return;
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *outer = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  VcErrorPrivate *data = data_to_change (error);
  g_autofree char *inner = data->context;
  data->context = g_strconcat (outer, ": ", inner, NULL);
  update_text (*error);
}

void
vc_error_locate (GError **error, const char *file, guint line)
{
  if (error == NULL || *error == NULL)
    return;
  VcErrorPrivate *data = data_to_change (error);
  if (data->file != NULL || data->context != NULL)
    {
      g_autofree char *place = place_text (file, line);
      g_free (data->outer_file);
      data->outer_file = g_strdup (file);
      vc_error_within (error, "%s", place);
      return;
    }
  data->file = g_strdup (file);
  data->line = line;
  update_text (*error);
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
  GPtrArray *further = data_to_change (all)->further;
  gsize count;
  g_autofree gpointer *rest = g_ptr_array_steal (data_to_change (&more)->further, &count);
  g_ptr_array_add (further, more);
  for (gsize i = 0; i < count; i++)
    g_ptr_array_add (further, rest[i]);
}

gboolean
vc_error_is_misfit (const GError *error)
{
  return error != NULL && error->domain == VC_ERROR && error->code <= VC_ERROR_LOOKS_DONE;
}

static const VcErrorPrivate *
data_of (const GError *error)
{
  static const VcErrorPrivate none = { 0 };
  return error->domain == VC_ERROR ? vc_error_get_private (error) : &none;
}

const char *
vc_error_place (const GError *error, guint *line)
{
  if (line != NULL)
    *line = data_of (error)->line;
  return data_of (error)->file;
}

gboolean
vc_error_has_place (const GError *error, const char *file)
{
  const VcErrorPrivate *data = error->domain == VC_ERROR ? vc_error_get_private (error) : NULL;
  return data != NULL
         && (g_strcmp0 (data->file, file) == 0 || g_strcmp0 (data->outer_file, file) == 0);
}

const char *
vc_error_text (const GError *error)
{
  return data_of (error)->text != NULL ? data_of (error)->text : error->message;
}

const char *
vc_error_summary (const GError *error)
{
  return data_of (error)->summary != NULL ? data_of (error)->summary : error->message;
}

const char *const *
vc_error_hints (const GError *error)
{
  static const char *const none[] = { NULL };
  const GPtrArray *hints = data_of (error)->hints;
  return hints != NULL ? (const char *const *) hints->pdata : none;
}

const GError *
vc_error_failure (const GError *error, guint index)
{
  const GPtrArray *further = data_of (error)->further;
  if (index == 0)
    return error;
  return further != NULL && index <= further->len ? further->pdata[index - 1] : NULL;
}

char *
vc_error_explain (const GError *error)
{
  GString *text = g_string_new (vc_error_text (error));
  for (const char *const *hint = vc_error_hints (error); *hint != NULL; hint++)
    g_string_append_printf (text, "\n  hint: %s", *hint);
  return g_string_free (text, FALSE);
}

char *
vc_error_all_texts (const GError *error)
{
  GString *text = g_string_new (vc_error_text (error));
  for (guint i = 1; vc_error_failure (error, i) != NULL; i++)
    g_string_append_printf (text, "\n%s", vc_error_text (vc_error_failure (error, i)));
  return g_string_free (text, FALSE);
}
