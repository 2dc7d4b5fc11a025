#include "git/archive.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "git/archive-formats.h"
#include "git/diff.h"
#include "tree/gitattributes.h"

#include <stdlib.h>
#include <string.h>

enum
{
  SNIFFED_BYTES = 8000, /* in which git looks for a NUL */
};

typedef struct
{
  VcGitRepo *repo;
  VcPacker packer;
  VcGitArchiveForm *form;
  VcGitAttributes *attributes;
  guint visited;
} Walk;

/* A folder is written only when the walk meets a file below it. */
typedef struct Folder Folder;
struct Folder
{
  Folder *parent;
  const char *path;
  const VcGitEntry *entry;
  gboolean is_written;
};

static gboolean
add_member (Walk *walk, const char *path, VcMember member, GError **error)
{
  g_autofree char *inside = vc_path_join (walk->form->top, path);
  g_autofree char *name
      = g_strconcat (inside, vc_git_entry_is_blob (member.entry) ? "" : "/", NULL);
  member.path = name;
  return (walk->form->zone != NULL ? vc_zip_add : vc_tar_add) (&walk->packer, &member, error);
}

static gboolean
write_folder (Walk *walk, Folder *folder, GError **error)
{
  if (folder == NULL || folder->is_written)
    return TRUE;
  folder->is_written = TRUE;
  return write_folder (walk, folder->parent, error)
         && add_member (walk, folder->path, (VcMember){ .entry = folder->entry, .data = "" },
                        error);
}

static GString *
convert (Walk *walk, GBytes *stored, const VcGitTraits *traits)
{
  g_autoptr (GString) text = vc_git_check_out (&traits->conversion, stored);
  const git_oid *id = &walk->packer.commit->id;
  g_autoptr (GBytes) commit
      = traits->is_filled_in ? vc_git_read (walk->repo, id, GIT_OBJECT_COMMIT, NULL, NULL) : NULL;
  gsize size;
  return commit != NULL ? vc_git_fill_in_formats (text, vc_text_of (commit, &size), id, walk->form)
                        : g_steal_pointer (&text);
}

static gboolean
write_file (Walk *walk, const char *path, const VcGitEntry *entry, const VcGitTraits *traits,
            GError **error)
{
  if (!vc_git_entry_is_blob (entry))
    return add_member (walk, path, (VcMember){ .entry = entry, .data = "" }, error);
  g_autoptr (GBytes) stored = vc_git_read (walk->repo, &entry->id, GIT_OBJECT_BLOB, path, error);
  if (stored == NULL)
    return FALSE;
  g_autoptr (GString) text
      = convert (walk, stored, entry->mode == GIT_FILEMODE_LINK ? &(VcGitTraits){ 0 } : traits);
  gboolean is_text = traits->is_diffed
                     || (!traits->is_not_diffed
                         && memchr (text->str, '\0', MIN (text->len, SNIFFED_BYTES)) == NULL);
  return add_member (walk, path, (VcMember){ NULL, entry, text->str, text->len, is_text }, error);
}

/* git sorts a folder as if its name ended with a slash. */
static int
compare_as_git (const void *a, const void *b)
{
  const VcGitEntry *left = a, *right = b;
  gsize at = 0;
  while (left->name[at] != '\0' && left->name[at] == right->name[at])
    at++;
  int one
      = left->name[at] == '\0' && left->mode == GIT_FILEMODE_TREE ? '/' : (guchar) left->name[at];
  int other = right->name[at] == '\0' && right->mode == GIT_FILEMODE_TREE
                  ? '/'
                  : (guchar) right->name[at];
  return one - other;
}

static void
read_attributes (Walk *walk, const char *path, const VcGitFolder *folder)
{
  const VcGitEntry *entry = vc_git_folder_find (folder, ".gitattributes");
  g_autoptr (GBytes) rules = vc_git_entry_is_blob (entry)
                                 ? vc_git_read (walk->repo, &entry->id, GIT_OBJECT_BLOB, NULL, NULL)
                                 : NULL;
  gsize size;
  g_auto (GStrv) lines = g_strsplit (rules != NULL ? vc_text_of (rules, &size) : "", "\n", -1);
  vc_git_attributes_add (walk->attributes, path, lines);
}

static gboolean
walk_folder (Walk *walk, Folder *folder, guint depth, GError **error)
{
  g_autoptr (VcGitFolder) content = vc_git_folder (walk->repo, &folder->entry->id, error);
  if (content == NULL)
    return FALSE;
  if (depth >= VC_MAX_PATH_DEPTH || (walk->visited += content->count) > VC_MAX_GIT_ENTRIES)
    return vc_fail (error, VC_ERROR_REFUSED, "%s: the commit has too many folders or files",
                    vc_git_name (walk->repo));
  read_attributes (walk, folder->path, content);
  g_autofree VcGitEntry *entries = g_new (VcGitEntry, content->count + 1);
  memcpy (entries, content->entries, content->count * sizeof *entries);
  qsort (entries, content->count, sizeof *entries, compare_as_git);
  for (const VcGitEntry *entry = entries; entry < entries + content->count; entry++)
    {
      g_autofree char *path = vc_path_join (folder->path, entry->name);
      VcGitTraits traits
          = vc_git_attributes_of (walk->attributes, path, !vc_git_entry_is_blob (entry));
      gboolean is_folder = entry->mode == GIT_FILEMODE_TREE;
      if (!is_folder && !write_folder (walk, folder, error))
        return FALSE;
      if (traits.is_left_out)
        continue;
      if (is_folder ? !walk_folder (walk, &(Folder){ folder, path, entry, FALSE }, depth + 1, error)
                    : !write_file (walk, path, entry, &traits, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
vc_git_archive (VcGitRepo *repo, const VcCommitId *commit, VcGitArchiveForm *form,
                const VcHttpSink *sink, GError **error)
{
  const VcGitNode *node = vc_git_fetch_node (repo, commit, VC_GIT_COMMIT, error);
  if (node == NULL)
    return FALSE;
  g_autoptr (GString) directory = g_string_new (NULL);
  g_autoptr (VcGitAttributes) attributes = vc_git_attributes_new ();
  Walk walk = { repo, { sink, 0, node, form, directory, 0 }, form, attributes, 0 };
  Folder top = { NULL, "", &(VcGitEntry){ "", GIT_FILEMODE_TREE, node->tree }, FALSE };
  return (form->zone != NULL || vc_tar_begin (&walk.packer, error))
         && write_folder (&walk, &top, error) && walk_folder (&walk, &top, 0, error)
         && (form->zone != NULL ? vc_zip_end : vc_tar_end) (&walk.packer, error);
}
