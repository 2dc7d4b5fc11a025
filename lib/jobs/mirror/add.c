#include "jobs/mirror/mirror.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/url.h"
#include "jobs/mirror/folder.h"
#include "jobs/mirror/needs.h"

static gboolean
keep (VcFileNeed *need, gpointer folder, GError **error)
{
  g_autofree char *url = vc_url_redact (need->download->urls[0]);
  const VcMirrorFile entry = { .urls = (char *[]){ url, NULL }, .sha256 = need->download->sha256 };
  return vc_mirror_folder_put (folder, &entry, need->download->path, &need->stored, error);
}

/* A failing disk is no reason to call a download missing. */
static void
pass_on_if_grave (const GError *failure, GError **error)
{
  if (failure->code == VC_ERROR_SYSTEM && error != NULL && *error == NULL)
    *error = g_error_copy (failure);
}

static gboolean
list_entry (VcMirrorIndex *index, const VcMirrorFile *entry, GError **error)
{
  const VcMirrorFile *earlier = vc_mirror_index_find (index, entry);
  if (earlier != NULL && vc_mirror_file_is_vague (entry)
      && !vc_digest_equal (&earlier->sha256, &entry->sha256))
    {
      vc_error_set (error, VC_ERROR_MISMATCH,
                    "the mirror has other content for a URL that is the same but for its secrets");
      vc_error_hint (error, "declare its hash");
      return FALSE;
    }
  vc_mirror_index_add (index, entry);
  return TRUE;
}

/* An entry says that its URLs gave its content, and later runs believe that. So a recipe's file
 * that was only found by its hash gets no entry. One that the mirror has for that hash will do. */
static void
pass_over_unproven (const VcMirrorIndex *index, const VcFileNeed *need, GError **error)
{
  if (vc_need_is_listed (need, index, NULL))
    return;
  g_autofree char *url = vc_url_redact (need->download->urls[0]);
  vc_error_set (error, VC_ERROR_MISSING, "%s was never seen to give its hash", url);
  vc_error_hint (error, "add it where that URL can be reached");
}

static void
list_file (VcMirrorFolder *folder, VcFileNeed *need, VcMirrorReport *report, GError **grave)
{
  GError **failure = &need->download->error;
  gboolean is_declared = (need->users & ~(1U << VC_FOR_RECIPE)) != 0;
  gboolean in_doubt = *failure == NULL && need->download->unproven && !is_declared;
  if (in_doubt)
    pass_over_unproven (folder->index, need, failure);
  VcMirrorFile entry;
  for (VcMirrorUser user = 0; user < VC_MIRROR_USERS && *failure == NULL && !in_doubt; user++)
    if (vc_need_entry (need, user, &entry))
      {
        if (entry.registry == NULL
            || vc_mirror_folder_put (folder, &entry, need->download->path, &need->stored, failure))
          list_entry (folder->index, &entry, failure);
        g_strfreev (entry.urls);
      }
  if (*failure == NULL)
    vc_need_report (need, need->stored ? VC_ITEM_STORED : VC_ITEM_PRESENT, NULL, report);
  else
    {
      g_autofree char *reason = vc_error_explain (*failure);
      vc_need_report (need, VC_ITEM_MISSING, reason, report);
      pass_on_if_grave (*failure, grave);
    }
}

typedef struct
{
  const VcNeeds *needs;
  const char *folder;
  gboolean *stored;
  GError **errors;
} Commits;

static gboolean
store_commit (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Commits *commits = data;
  vc_git_mirror_add (commits->needs->context.fetcher, commits->folder,
                     &g_array_index (commits->needs->commits, VcCommitNeed, index).git,
                     &commits->stored[index], &commits->errors[index]);
  return TRUE;
}

static void
store_commits (VcMirrorFolder *folder, const VcNeeds *needs, VcMirrorReport *report, GError **grave)
{
  guint count = needs->commits->len;
  g_autofree gboolean *stored = g_new0 (gboolean, count);
  g_autofree GError **errors = g_new0 (GError *, count);
  vc_parallel (count, needs->context.jobs, store_commit,
               &(Commits){ needs, folder->path, stored, errors }, NULL);
  g_auto (VcGitTally) tally = vc_git_tally_new ();
  for (guint i = 0; i < count; i++)
    {
      const VcCommitNeed *need = &g_array_index (needs->commits, VcCommitNeed, i);
      g_autoptr (GError) failure = errors[i];
      if (failure == NULL && vc_git_mirror_find (NULL, folder->path, &need->git, &tally, &failure))
        {
          vc_commit_need_report (need, stored[i] ? VC_ITEM_STORED : VC_ITEM_PRESENT, NULL,
                                 tally.bytes, report);
          vc_commit_need_report_lfs (need, &tally, report);
          continue;
        }
      vc_commit_need_report (need, VC_ITEM_MISSING, vc_error_text (failure), 0, report);
      pass_on_if_grave (failure, grave);
    }
}

gboolean
vc_mirror_add (const VcContext *context, const char *mirror, const VcMirrorInputs *inputs,
               gboolean repair, VcMirrorReport *report, GError **error)
{
  g_autoptr (VcMirrorFolder) folder = vc_mirror_folder_open (context->fetcher, mirror, TRUE, error);
  if (folder == NULL)
    return FALSE;
  g_autoptr (VcNeeds) needs
      = vc_needs_new (context, folder->path, inputs, FALSE, keep, folder, report);
  g_autoptr (VcGitMirrorIndex) pins
      = repair ? vc_git_mirror_index_read (NULL, folder->path, NULL) : NULL;
  if (repair)
    vc_needs_add_listed (needs, folder->index, pins);
  vc_needs_find (needs, inputs);

  g_autoptr (GError) grave = NULL;
  if (needs->blind != NULL)
    pass_on_if_grave (needs->blind, &grave);
  for (guint i = 0; i < needs->files->len; i++)
    list_file (folder, needs->files->pdata[i], report, &grave);
  vc_mirror_merge_registries (folder->index->registries, needs->registries);
  /* Cloning can take long, and a kill meanwhile should not cost the files. */
  if (!vc_mirror_folder_save (folder, error))
    return FALSE;
  store_commits (folder, needs, report, &grave);
  if (grave == NULL)
    return vc_mirror_folder_list_clonable (folder, error) && vc_mirror_folder_save (folder, error);
  g_propagate_error (error, g_steal_pointer (&grave));
  return FALSE;
}

gboolean
vc_mirror_plan (const VcContext *context, const char *mirror, const VcMirrorInputs *inputs,
                VcMirrorReport *report, GError **error)
{
  g_autofree char *location = vc_mirror_resolve (context->fetcher, mirror);
  g_autoptr (VcMirrorIndex) index = NULL;
  if (!vc_mirror_read_index (context->fetcher, location, &index, error))
    return FALSE;
  g_autoptr (VcNeeds) needs
      = vc_needs_new (context, index != NULL ? location : NULL, inputs, TRUE, NULL, NULL, report);
  vc_needs_find (needs, inputs);
  for (guint i = 0; i < needs->files->len; i++)
    {
      const VcFileNeed *need = needs->files->pdata[i];
      gboolean there
          = index != NULL && need->download->error == NULL && vc_need_is_listed (need, index, NULL);
      vc_need_report (need, there ? VC_ITEM_PRESENT : VC_ITEM_WANTED, NULL, report);
    }
  g_auto (VcGitTally) tally = vc_git_tally_new ();
  for (guint i = 0; i < needs->commits->len; i++)
    {
      const VcCommitNeed *need = &g_array_index (needs->commits, VcCommitNeed, i);
      gboolean there
          = vc_git_mirror_find (needs->context.fetcher, location, &need->git, &tally, NULL);
      vc_commit_need_report (need, there ? VC_ITEM_PRESENT : VC_ITEM_WANTED, NULL, tally.bytes,
                             report);
    }
  return TRUE;
}
