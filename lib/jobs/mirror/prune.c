#include "jobs/mirror/mirror.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "jobs/mirror/folder.h"
#include "jobs/mirror/needs.h"

#include <string.h>
#include <unistd.h>

typedef struct
{
  VcMirrorIndex *index;
  VcGitTally commits;
} Kept;

static void
clear_kept (Kept *kept)
{
  g_clear_pointer (&kept->index, vc_mirror_index_free);
  vc_git_tally_clear (&kept->commits);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Kept, clear_kept)

/* A download that is unresolved may be any of those that seem unneeded. */
static gboolean
check_resolved (const VcMirrorReport *findings, const VcMirrorReport *report, GError **error)
{
  const GPtrArray *unresolved = findings->items[VC_ITEM_UNRESOLVED];
  if (unresolved->len == 0 || report->items[VC_ITEM_UNNEEDED]->len == 0)
    return TRUE;
  const VcMirrorItem *first = unresolved->pdata[0];
  vc_error_set (error, VC_ERROR_REFUSED,
                "nothing was dropped, since an unresolved download may need it: %s: %s",
                first->name, first->reason);
  vc_error_hint (error,
                 "`vendorctl mirror verify` lists all that are unresolved; --force --dry-run "
                 "shows what --force would drop");
  return FALSE;
}

/* Keeps the recordings that are not to be forgotten, and adds their files to the set @used. */
static void
keep_recordings (const VcMirrorFolder *folder, const VcMirrorInputs *inputs, Kept *kept,
                 GHashTable *used, VcMirrorReport *report)
{
  g_autoptr (VcMirrorReport) unused = vc_mirror_report_new ();
  for (guint i = 0; i < folder->index->recordings->len; i++)
    {
      const VcRecording *recording = folder->index->recordings->pdata[i];
      g_autofree char *name = g_strconcat ("the recording ", recording->name, NULL);
      if (inputs->recordings != NULL
          && g_strv_contains ((const char *const *) inputs->recordings, recording->name))
        {
          vc_mirror_report_add (report, VC_ITEM_UNNEEDED, (VcMirrorItem){ .name = name });
          continue;
        }
      vc_mirror_index_copy_recording (kept->index, recording);
      vc_recording_find (NULL, folder->path, folder->index, recording, used, &kept->commits,
                         unused);
    }
}

/* Gives the error of the first commit that is there but does not tell all that it needs; or NULL.
 */
static GError *
keep_commits (const VcNeeds *needs, const VcMirrorFolder *folder, Kept *kept)
{
  GError *unread = NULL;
  for (guint i = 0; i < needs->commits->len; i++)
    {
      const VcGitNeed *need = &g_array_index (needs->commits, VcCommitNeed, i).git;
      g_autoptr (GError) fault = NULL;
      if (!vc_git_mirror_find (needs->context.fetcher, folder->path, need, &kept->commits, &fault)
          && fault->code == VC_ERROR_REFUSED && unread == NULL)
        unread = g_steal_pointer (&fault);
    }
  return unread;
}

/* What cannot be read may hide needs, whose files would then be dropped. */
static gboolean
choose (const VcContext *context, const VcMirrorFolder *folder, const VcMirrorInputs *inputs,
        gboolean force, Kept *kept, VcMirrorReport *findings, VcMirrorReport *report,
        GError **error)
{
  g_autoptr (VcNeeds) needs
      = vc_needs_new (context, folder->path, inputs, TRUE, NULL, NULL, findings);
  vc_needs_find (needs, inputs);
  const GError *blind = needs->blind;
  g_autoptr (GHashTable) used = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < needs->files->len; i++)
    {
      const VcFileNeed *need = needs->files->pdata[i];
      if (vc_need_is_listed (need, folder->index, used) && blind == NULL)
        blind = need->download->error;
    }
  g_autoptr (GError) unread = keep_commits (needs, folder, kept);
  if (blind == NULL)
    blind = unread;
  if (blind != NULL && !force)
    {
      vc_error_set (error, VC_ERROR_REFUSED,
                    "nothing was dropped, since not all that is needed can be told: %s",
                    vc_error_summary (blind));
      vc_error_hint (error, "run `vendorctl mirror add` first, or use --force");
      return FALSE;
    }

  keep_recordings (folder, inputs, kept, used, report);
  vc_mirror_merge_registries (kept->index->registries, folder->index->registries);
  gboolean keeps_declared = inputs->recipes->len + inputs->trees->len == 0;
  if (keeps_declared && !vc_git_mirror_find_declared (folder->path, &kept->commits, error))
    return FALSE;
  for (guint i = 0; i < folder->index->files->len; i++)
    {
      const VcMirrorFile *file = folder->index->files->pdata[i];
      if (g_hash_table_contains (used, file) || (keeps_declared && !file->is_recorded))
        vc_mirror_index_add (kept->index, file);
      else
        vc_mirror_report_add (report, VC_ITEM_UNNEEDED,
                              (VcMirrorItem){ file->name, file->urls, NULL, file->size });
    }
  return TRUE;
}

/* The paths that @index lists, and the files that their symlinks lead to. */
static GHashTable *
paths_of (const VcMirrorFolder *folder, const VcMirrorIndex *index)
{
  GHashTable *paths = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) places = vc_mirror_index_places (index);
  for (guint i = 0; i < places->len; i++)
    {
      const char *path = ((VcMirrorPlace *) places->pdata[i])->path;
      g_autofree char *where = vc_mirror_locate (folder->path, path);
      g_autofree char *twin = g_file_read_link (where, NULL);
      g_autofree char *parent = vc_path_parent (path);
      g_hash_table_add (paths, g_strdup (path));
      if (twin != NULL)
        g_hash_table_add (paths, vc_path_join (parent, twin));
    }
  return paths;
}

/* Also what no index lists, as after a kill. */
static GPtrArray *
find_surplus (const VcMirrorFolder *folder, const VcMirrorIndex *kept, VcMirrorReport *report)
{
  g_autoptr (GHashTable) listed = paths_of (folder, folder->index);
  g_autoptr (GHashTable) wanted = paths_of (folder, kept);
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func (g_free);
  vc_mirror_list (folder->path, VC_MIRROR_FILES, all);
  vc_mirror_list (folder->path, VC_MIRROR_REGISTRIES, all);
  GPtrArray *surplus = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < all->len; i++)
    {
      if (g_hash_table_contains (wanted, all->pdata[i]) || strchr (all->pdata[i], '/') == NULL)
        continue;
      g_ptr_array_add (surplus, g_strdup (all->pdata[i]));
      if (!g_hash_table_contains (listed, all->pdata[i]))
        vc_mirror_report_add (report, VC_ITEM_UNNEEDED, (VcMirrorItem){ .name = all->pdata[i] });
    }
  return surplus;
}

static gboolean
drop (const VcMirrorFolder *folder, const char *path, GError **error)
{
  g_autofree char *where = vc_mirror_locate (folder->path, path);
  if (!vc_remove_all (where, error))
    return FALSE;
  do
    *strrchr (where, '/') = '\0';
  while (strlen (where) > strlen (folder->path) && rmdir (where) == 0);
  return TRUE;
}

gboolean
vc_mirror_prune (const VcContext *context, const char *mirror, const VcMirrorInputs *inputs,
                 gboolean force, VcPruneConsent consent, gpointer data, GError **error)
{
  g_autoptr (VcMirrorFolder) folder
      = vc_mirror_folder_open (context->fetcher, mirror, FALSE, error);
  g_autoptr (VcMirrorReport) report = vc_mirror_report_new ();
  g_autoptr (VcMirrorReport) findings = vc_mirror_report_new ();
  g_auto (Kept) kept = { vc_mirror_index_new (), vc_git_tally_new () };
  g_autoptr (GPtrArray) commits = g_ptr_array_new_with_free_func (g_free);
  guint64 bytes = 0;
  if (folder == NULL || !vc_recordings_check (folder->index, inputs->recordings, error)
      || !choose (context, folder, inputs, force, &kept, findings, report, error)
      || !vc_git_mirror_prune (folder->path, kept.commits.used, TRUE, commits, &bytes, error))
    return FALSE;
  for (guint i = 0; i < commits->len; i++)
    vc_mirror_report_add (report, VC_ITEM_UNNEEDED,
                          (VcMirrorItem){ .name = commits->pdata[i], .size = i == 0 ? bytes : 0 });
  g_autoptr (GPtrArray) surplus = find_surplus (folder, kept.index, report);
  if (!force && !check_resolved (findings, report, error))
    return FALSE;
  if (!consent (report, data))
    return TRUE;

  vc_mirror_index_free (folder->index);
  folder->index = g_steal_pointer (&kept.index);
  gboolean fine
      = vc_git_mirror_prune (folder->path, kept.commits.used, FALSE, commits, &bytes, error)
        && vc_mirror_folder_list_clonable (folder, error) && vc_mirror_folder_save (folder, error);
  for (guint i = 0; fine && i < surplus->len; i++)
    fine = drop (folder, surplus->pdata[i], error);
  return fine;
}
