#include "jobs/export/pin.h"

#include "archive/archive.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/url.h"

#include <string.h>

/* Puts the public form of *@location in its place. */
static void
make_public (const VcPin *pin, char **location)
{
  VcProgress *progress = pin->context->progress;
  g_autofree char *written = *location;
  g_autofree char *path = vc_url_local_path (written);
  *location = path != NULL ? g_filename_to_uri (path, NULL, NULL) : vc_url_redact (written);
  if (path != NULL)
    vc_say (progress, VC_SAY_NOTICE, "%s: the export names %s, a path on this machine", pin->name,
            path);
  else if (strcmp (*location, written) != 0)
    vc_say (progress, VC_SAY_NOTICE,
            "%s: the export names %s without its credentials; put them in ~/.netrc", pin->name,
            *location);
}

/* Bazel's name for the kind of @archive. Every Bazel and CMake unpacks these as we do. */
static const char *
archive_type (const VcPin *pin, VcTree *archive, GError **error)
{
  static const char *const types[]
      = { "tar", "tar.gz", "tar.xz", "tar.bz2", "tar.zst", "zip", NULL };
  g_autofree char *kind = vc_archive_tree_kind (archive, error);
  if (kind == NULL)
    return NULL;
  if (g_strv_contains (types, kind))
    return vc_text_intern (kind);
  vc_error_set (error, VC_ERROR_REFUSED,
                "%s: the build may not unpack its kind of archive (%s) as `apply` does", pin->name,
                kind);
  vc_error_hint (error, "pin a zip, or a tar with gzip, xz, bzip2 or zstd");
  return NULL;
}

static gboolean
read_top (const VcPin *pin, const char *path, VcArchiveFacts *facts, GError **error)
{
  g_autoptr (VcTree) archive = vc_archive_tree_new (path, NULL, NULL, pin->context->jobs);
  vc_archive_tree_set_origin (archive, pin->urls[0], NULL);
  facts->top = g_strdup (vc_archive_tree_prefix (archive, error));
  if (facts->top == NULL)
    return FALSE;
  facts->has_litter = vc_archive_tree_has_litter (archive);
  /* A stand-in may be of another kind than the download. */
  return path == pin->stand_in || (facts->type = archive_type (pin, archive, error)) != NULL;
}

static gboolean
look_at_archive (const VcPin *pin, VcArchiveFacts *facts, GError **error)
{
  if (pin->stand_in != NULL && pin->strip_prefix != NULL)
    return TRUE;
  if (pin->stand_in != NULL && g_file_test (pin->stand_in, G_FILE_TEST_IS_REGULAR))
    return read_top (pin, pin->stand_in, facts, error);
  VcPin pinned = *pin;
  pinned.stand_in = NULL;
  g_autoptr (VcDownload) download = vc_pin_download (&pinned, pin->name);
  return vc_fetch_all (pin->context->fetcher, &download, 1, VC_FETCH_DEFAULT, error)
         && read_top (pin, download->path, facts, error);
}

/* Bazel and CMake check out with git, which obeys attributes, whereas `apply` gives files as
 * stored. */
static gboolean
mention_attributes (const VcPin *pin, GError **error)
{
  VcTree *origin = pin->tree;
  g_autoptr (GPtrArray) paths = vc_tree_list (origin, "", error);
  for (guint i = 0; paths != NULL && i < paths->len; i++)
    {
      g_autoptr (VcFile) file = NULL;
      if (g_str_has_suffix (paths->pdata[i], ".gitattributes")
          && !vc_tree_read (origin, paths->pdata[i], &file, error))
        return FALSE;
      gsize size = 0;
      const char *data = file != NULL ? vc_text_of (file->data, &size) : "";
      g_autofree char *text = g_strndup (data, size);
      if (g_regex_match_simple ("[ \t](eol=crlf|ident\\b|filter=|working-tree-encoding=)", text,
                                G_REGEX_RAW, 0))
        vc_say (pin->context->progress, VC_SAY_NOTICE,
                "%s: the build's checkout converts the files that %s names; `apply` does not",
                pin->name, (const char *) paths->pdata[i]);
    }
  return paths != NULL;
}

gboolean
vc_export_pin (const VcPin *pin, VcPin *shared, VcArchiveFacts *facts, GError **error)
{
  *shared = vc_pin_copy (pin);
  if (shared->git != NULL)
    make_public (pin, &shared->git);
  for (char **url = shared->urls; url != NULL && *url != NULL; url++)
    make_public (pin, url);
  if (pin->stand_in != NULL)
    vc_say (pin->context->progress, VC_SAY_NOTICE,
            "%s: the export names the pin, but its patches are made for %s", pin->name,
            pin->stand_in);
  if (pin->kind == VC_PIN_GIT)
    return mention_attributes (pin, error);
  if (pin->kind != VC_PIN_ARCHIVE)
    return TRUE;
  if (!look_at_archive (pin, facts, error))
    return FALSE;
  if (shared->strip_prefix == NULL)
    shared->strip_prefix = g_strdup (facts->top);
  return TRUE;
}

void
vc_archive_facts_clear (VcArchiveFacts *facts)
{
  g_clear_pointer (&facts->top, g_free);
}
