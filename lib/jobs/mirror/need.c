/* One need, as an index and a report see it. */
#include "jobs/mirror/needs.h"

#include "base/setting.h"
#include "base/url.h"

#include <string.h>

static GStrv
redact_all (char *const *urls)
{
  g_autoptr (GStrvBuilder) shown = g_strv_builder_new ();
  for (; *urls != NULL; urls++)
    {
      g_autofree char *url = vc_url_redact (*urls);
      g_strv_builder_add (shown, url);
    }
  return g_strv_builder_end (shown);
}

gboolean
vc_need_entry (const VcFileNeed *need, VcMirrorUser user, VcMirrorFile *entry)
{
  const VcDownload *download = need->download;
  guint users = need->users != 0 ? need->users : 1U << VC_FOR_RECIPE;
  if ((users & 1U << user) == 0)
    return FALSE;
  *entry = (VcMirrorFile){ .name = download->label,
                           .user = user,
                           .urls = redact_all (download->urls),
                           .sha256 = download->sha256,
                           .pinned = vc_download_has_hash (download),
                           .integrity = download->integrity,
                           .size = need->size,
                           .registry = need->registry };
  return TRUE;
}

/* The entry that `mirror add` has made for @entry, or NULL. */
static const VcMirrorFile *
find_declared (const VcFileNeed *need, const VcMirrorIndex *index, const VcMirrorFile *entry)
{
  const VcMirrorFile *found = vc_mirror_index_find (index, entry);
  /* Bazel and CMake go by URL, but vendorctl takes the content under any name. */
  gboolean by_integrity = !need->download->pinned && entry->integrity != NULL;
  const GPtrArray *same = vc_mirror_index_files_with (
      index, by_integrity ? entry->integrity : vc_digest_hex (&entry->sha256).text);
  for (guint i = 0; entry->user == VC_FOR_RECIPE && same != NULL && i < same->len; i++)
    if (found == NULL && !((const VcMirrorFile *) same->pdata[i])->is_recorded)
      found = same->pdata[i];
  return found;
}

/* Do the settings of `mirror config` lead the tool that asks for @entry to @recorded? */
static gboolean
is_in_reach (const VcMirrorFile *recorded, const VcMirrorFile *entry)
{
  if (entry->user == VC_FOR_RECIPE)
    return TRUE;
  if (recorded->user == VC_FOR_PIP || g_strcmp0 (recorded->registry, entry->registry) != 0)
    return FALSE;
  /* In a folder, Bazel looks for a file with a hash by the name in its first URL. */
  g_autofree char *path = vc_mirror_content_path (entry);
  return entry->user != VC_FOR_BAZEL || !entry->pinned || strcmp (path, recorded->path) == 0;
}

/* Would the tool that asks for @entry get it from a recording? It tries the URLs in order, so the
 * first that the mirror knows decides. That one must stand for the right content and no other. */
static gboolean
is_recorded (const VcMirrorIndex *index, const VcMirrorFile *entry)
{
  char **url = entry->urls;
  while (*url != NULL && vc_mirror_index_files_with (index, *url) == NULL)
    url++;
  const VcMirrorFile *served = *url != NULL ? vc_mirror_index_latest (index, *url) : NULL;
  if (served == NULL || !served->is_recorded || !is_in_reach (served, entry))
    return FALSE;
  if (!entry->pinned && vc_mirror_file_is_vague (served))
    return FALSE;
  const VcDigest *wanted = entry->pinned ? &entry->sha256 : &served->sha256;
  const GPtrArray *files = vc_mirror_index_files_with (index, *url);
  for (guint i = 0; i < files->len; i++)
    if (!vc_digest_equal (&((const VcMirrorFile *) files->pdata[i])->sha256, wanted))
      return FALSE;
  return TRUE;
}

/* This is more lenient than is_recorded, since `mirror add` can still list such a file with no
 * network. */
static void
use_recorded (const VcMirrorIndex *index, const VcMirrorFile *entry, GHashTable *used)
{
  if (entry->pinned)
    vc_mirror_index_collect_recorded (index, vc_digest_hex (&entry->sha256).text, used);
  else
    for (char **url = entry->urls; *url != NULL; url++)
      vc_mirror_index_collect_recorded (index, *url, used);
}

gboolean
vc_need_is_listed (const VcFileNeed *need, const VcMirrorIndex *index, GHashTable *used)
{
  gboolean listed = TRUE;
  VcMirrorFile entry;
  for (VcMirrorUser user = 0; user < VC_MIRROR_USERS; user++)
    if (vc_need_entry (need, user, &entry))
      {
        const VcMirrorFile *declared = find_declared (need, index, &entry);
        if (used != NULL && declared != NULL)
          g_hash_table_add (used, (gpointer) declared);
        else if (used != NULL)
          use_recorded (index, &entry, used);
        listed &= declared != NULL || is_recorded (index, &entry);
        g_strfreev (entry.urls);
      }
  return listed;
}

void
vc_need_report (const VcFileNeed *need, VcItemState state, const char *reason,
                VcMirrorReport *report)
{
  g_auto (GStrv) urls = redact_all (need->download->urls);
  if (need->optional && state == VC_ITEM_MISSING)
    state = VC_ITEM_UNAVAILABLE;
  for (guint i = 0; i < need->names->len; i++)
    vc_mirror_report_add (
        report, state,
        (VcMirrorItem){ need->names->pdata[i], urls, (char *) reason, i == 0 ? need->size : 0 });
}

void
vc_commit_need_report (const VcCommitNeed *need, VcItemState state, const char *reason,
                       guint64 size, VcMirrorReport *report)
{
  g_autofree char *url = vc_url_redact (need->git.location);
  g_autofree char *name
      = g_strconcat (need->name != NULL ? need->name : url, " at ", need->git.revision, NULL);
  vc_mirror_report_add (report, state,
                        (VcMirrorItem){ name, (char *[]){ url, NULL }, (char *) reason, size });
}

void
vc_commit_need_report_lfs (const VcCommitNeed *need, const VcGitTally *tally,
                           VcMirrorReport *report)
{
  if (tally->lfs == NULL)
    return;
  g_autofree char *reason = g_strdup_printf (
      "a mirror does not hold files in Git LFS, such as %s\n"
      "if the build does without them, set GIT_LFS_SKIP_SMUDGE=1 for it and for vendorctl",
      tally->lfs);
  gboolean is_wanted = strcmp (vc_setting ("GIT_LFS_SKIP_SMUDGE", "0"), "0") == 0;
  vc_commit_need_report (need, is_wanted ? VC_ITEM_MISSING : VC_ITEM_SKIPPED, reason, 0, report);
}
