#include "jobs/export/pin.h"

#include "archive/archive.h"
#include "base/error.h"
#include "base/file.h"
#include "base/url.h"

#include <fcntl.h>
#include <string.h>

static char *
public_url (const VcContext *context, const VcSource *source, const char *location)
{
  g_autofree char *path = vc_url_local_path (location);
  char *url = path != NULL ? g_filename_to_uri (path, NULL, NULL) : vc_url_redact (location);
  if (path != NULL)
    vc_say (context->progress, VC_SAY_NOTICE, "%s: the export names %s, a path on this machine",
            source->name, path);
  else if (strcmp (url, location) != 0)
    vc_say (context->progress, VC_SAY_NOTICE,
            "%s: the export names %s without its credentials; put them in ~/.netrc", source->name,
            url);
  return url;
}

static const char *
archive_type (const char *path, GError **error)
{
  static const struct
  {
    const char *magic, *type;
  } types[] = {
    { "\x1f\x8b", "tar.gz" },          { "\xfd\x37zXZ", "tar.xz" }, { "BZh", "tar.bz2" },
    { "\x28\xb5\x2f\xfd", "tar.zst" }, { "PK\3\4", "zip" },         { "", "tar" },
  };
  char start[8] = "";
  VC_AUTO_FD int fd = open (path, O_RDONLY | O_CLOEXEC);
  if (fd < 0 || vc_read_some (fd, start, sizeof start - 1) < 0)
    return vc_fail_errno_null (error, "cannot read %s", path);
  gsize i = 0;
  while (!g_str_has_prefix (start, types[i].magic))
    i++;
  return types[i].type;
}

static gboolean
read_prefix (const VcContext *context, const char *path, VcExportPin *pin, GError **error)
{
  g_autoptr (VcTree) archive = vc_archive_tree_new (path, NULL, NULL, context->jobs);
  pin->top = g_strdup (vc_archive_tree_prefix (archive, error));
  if (pin->prefix == NULL)
    pin->prefix = g_strdup (pin->top);
  return pin->top != NULL;
}

static gboolean
look_at_archive (const VcContext *context, const VcSource *source, const char *stand_in,
                 VcExportPin *pin, GError **error)
{
  pin->prefix = g_strdup (source->strip_prefix);
  if (stand_in != NULL && pin->prefix != NULL)
    return TRUE;
  if (stand_in != NULL && g_file_test (stand_in, G_FILE_TEST_IS_REGULAR))
    return read_prefix (context, stand_in, pin, error);

  g_autoptr (VcDownload) download = vc_download_new (source->name, source->urls, &source->sha256);
  return vc_fetch_all (context->fetcher, &download, 1, VC_FETCH_DEFAULT, error)
         && (pin->type = archive_type (download->path, error)) != NULL
         && read_prefix (context, download->path, pin, error);
}

VcExportPin *
vc_export_pin (const VcContext *context, const VcSource *source, GError **error)
{
  g_autoptr (VcExportPin) pin = g_new0 (VcExportPin, 1);
  pin->urls = g_new0 (char *, g_strv_length (source->urls) + 1);
  for (guint i = 0; source->urls[i] != NULL; i++)
    pin->urls[i] = public_url (context, source, source->urls[i]);

  const char *stand_in = g_hash_table_lookup (context->sources, source->name);
  if (stand_in != NULL)
    vc_say (context->progress, VC_SAY_NOTICE,
            "%s: the export names the pin, but its patches are made for %s", source->name,
            stand_in);
  if (source->kind == VC_SOURCE_ARCHIVE && !look_at_archive (context, source, stand_in, pin, error))
    return NULL;
  return g_steal_pointer (&pin);
}

void
vc_export_pin_free (VcExportPin *pin)
{
  g_strfreev (pin->urls);
  g_free (pin->prefix);
  g_free (pin->top);
  g_free (pin);
}
