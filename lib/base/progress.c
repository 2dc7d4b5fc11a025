#include "base/progress.h"

void
vc_say (VcProgress *progress, VcSay level, const char *format, ...)
{
  if (progress == NULL)
    return;
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  progress->say (progress, level, text);
}

void
vc_transfer (VcProgress *progress, const char *label, guint64 done, guint64 total, gboolean ended)
{
  if (progress != NULL)
    progress->transfer (progress, label, done, total, ended);
}
