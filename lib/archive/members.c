#include "archive/members.h"

#include "base/error.h"
#include "base/path.h"

#include <string.h>

struct VcMembers
{
  char *prefix;
  gboolean guessing, guessed_wrong, has_litter;
  GStringChunk *names;
  GHashTable *files;   /* full name to VcMember */
  GHashTable *folders; /* full names */
  GHashTable *empty;   /* those of them that hold nothing */
  GHashTable *late;    /* the source of a file with hard links to the VcMember with its content */
  GPtrArray *inside;
  GArray *repeats;
  VcManifest *sorted; /* the paths of those inside, once they are listed */
  char *first_top;
  const char *last; /* the latest file, whose folders are noted */
  guint count;
  guint64 bytes;
};

VcMembers *
vc_members_new (const char *prefix)
{
  VcMembers *members = g_new0 (VcMembers, 1);
  members->prefix = g_strdup (prefix);
  members->guessing = prefix == NULL;
  members->last = "";
  members->names = g_string_chunk_new (16384);
  members->files = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  members->folders = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  members->empty = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  members->late = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  members->inside = g_ptr_array_new ();
  members->repeats = g_array_new (FALSE, FALSE, sizeof (VcRepeat));
  return members;
}

void
vc_members_free (VcMembers *members)
{
  g_free (members->prefix);
  g_string_chunk_free (members->names);
  g_hash_table_unref (members->files);
  g_hash_table_unref (members->folders);
  g_hash_table_unref (members->empty);
  g_hash_table_unref (members->late);
  g_ptr_array_unref (members->inside);
  g_array_unref (members->repeats);
  g_clear_pointer (&members->sorted, vc_manifest_unref);
  g_free (members->first_top);
  g_free (members);
}

/* Notes the first @length bytes of @name, and all above, as folders. */
static gboolean
add_folders (VcMembers *members, const char *name, gsize length, GError **error)
{
  g_autofree char *folder = g_strndup (name, length);
  while (*folder != '\0' && !g_hash_table_contains (members->folders, folder))
    {
      const VcMember *file = g_hash_table_lookup (members->files, folder);
      if (file != NULL)
        return vc_fail (error, VC_ERROR_REFUSED, "%s would be written through the %s %s", name,
                        file->mode == VC_MODE_LINK ? "symlink" : "file", folder);
      g_hash_table_add (members->folders, folder);
      folder = vc_path_parent (folder);
    }
  g_hash_table_remove (members->empty, folder);
  return TRUE;
}

/* For a folder's own entry. It counts as empty until something turns up in it. */
static gboolean
add_folder_entry (VcMembers *members, const char *name, GError **error)
{
  if (*name == '\0' || g_hash_table_contains (members->folders, name))
    return TRUE;
  if (!add_folders (members, name, strlen (name), error))
    return FALSE;
  g_hash_table_add (members->empty, g_strdup (name));
  return TRUE;
}

/* Is @name something that macOS packs beside a folder? */
static gboolean
is_litter (const char *name)
{
  return g_str_has_prefix (name, "._") || strcmp (name, ".DS_Store") == 0
         || vc_path_below (name, "__MACOSX") != NULL;
}

static void
guess_prefix (VcMembers *members, const char *name, gboolean is_folder)
{
  if (is_litter (name))
    return;
  gsize length = strcspn (name, "/");
  if (members->first_top == NULL)
    members->first_top = g_strndup (name, length);
  if (members->guessing && members->prefix == NULL)
    members->prefix = g_strdup (members->first_top);
  if (members->guessing
      && (vc_path_below (name, members->prefix) == NULL || (name[length] == '\0' && !is_folder)))
    members->guessed_wrong = TRUE;
}

static gboolean
find_content (VcMembers *members, const VcHeader *header, VcMember *content, GError **error)
{
  *content = (VcMember){
    NULL, header->file.mode, header->file.size, members->count - 1, header->position, FALSE
  };
  if (header->kind != VC_MEMBER_HARD_LINK)
    return TRUE;
  g_autofree char *target = vc_path_clean (header->target, NULL);
  const VcMember *linked = target != NULL ? g_hash_table_lookup (members->files, target) : NULL;
  if (linked == NULL)
    return vc_fail (error, VC_ERROR_REFUSED, "the hard link %s leads outside the archive, to %s",
                    header->file.path, header->target);
  if (header->brings_content)
    g_hash_table_insert (members->late, GUINT_TO_POINTER (linked->source),
                         g_memdup2 (content, sizeof *content));
  else
    *content = *linked;
  return TRUE;
}

static gboolean
check_limits (VcMembers *members, guint64 size, GError **error)
{
  if (MAX (members->count, g_hash_table_size (members->folders)) > VC_MAX_TREE_FILES)
    return vc_fail (error, VC_ERROR_REFUSED, "the archive is past the limit of %d entries",
                    VC_MAX_TREE_FILES);
  if (size > VC_MAX_TREE_BYTES - members->bytes)
    return vc_fail (error, VC_ERROR_REFUSED, "the archive unpacks to more than the limit of %u GiB",
                    (guint) (VC_MAX_TREE_BYTES >> 30));
  members->bytes += size;
  return TRUE;
}

static VcMember *
member_called (VcMembers *members, const char *name)
{
  VcMember *member = g_hash_table_lookup (members->files, name);
  if (member != NULL)
    return member;
  member = g_new0 (VcMember, 1);
  char *key = g_string_chunk_insert (members->names, name);
  g_hash_table_insert (members->files, key, member);
  members->last = key;
  const char *path = members->prefix != NULL ? vc_path_below (key, members->prefix) : NULL;
  if (path != NULL && *path != '\0' && !vc_path_is_reserved (path))
    {
      member->path = path;
      g_ptr_array_add (members->inside, member);
    }
  return member;
}

gboolean
vc_members_add (VcMembers *members, const VcHeader *header, VcMember **member, GError **error)
{
  *member = NULL;
  members->count++;
  VcMember content;
  g_autofree char *name = vc_path_clean (header->file.path, error);
  if (name == NULL || !find_content (members, header, &content, error)
      || !check_limits (members, content.size, error))
    return FALSE;
  if (header->kind == VC_MEMBER_SPECIAL)
    return vc_fail (error, VC_ERROR_REFUSED, "%s is a device, FIFO or socket, which no tree holds",
                    name);

  gboolean is_folder = header->kind == VC_MEMBER_FOLDER;
  if (*name != '\0' && !vc_path_has_git (name))
    guess_prefix (members, name, is_folder);
  if (*name == '.' || *name == '_')
    members->has_litter |= (is_litter (name) && strcmp (name, ".DS_Store") != 0)
                           || vc_path_below (name, ".git") != NULL;
  if (is_folder)
    return add_folder_entry (members, name, error);
  if (header->must_be_new && g_hash_table_contains (members->files, name))
    return vc_fail (error, VC_ERROR_REFUSED, "the archive has two files called %s", name);
  if (*name == '\0' || g_hash_table_contains (members->folders, name))
    return vc_fail (error, VC_ERROR_REFUSED, "%s is both a folder and a %s", header->file.path,
                    content.mode == VC_MODE_LINK ? "symlink" : "file");
  const char *slash = strrchr (name, '/');
  gsize length = slash != NULL ? (gsize) (slash - name) : 0;
  if (strncmp (name, members->last, length + 1) != 0 && !add_folders (members, name, length, error))
    return FALSE;

  VcMember *named = member_called (members, name);
  content.path = named->path;
  content.handed = named->handed;
  if (named->path != NULL && named->mode != 0 && named->source != content.source)
    g_array_append_val (members->repeats, ((VcRepeat){ *named, content }));
  *named = content;
  *member = named->path != NULL ? named : NULL;
  return TRUE;
}

gboolean
vc_members_guessed_wrong (const VcMembers *members)
{
  return members->guessed_wrong;
}

static gboolean
take_late_content (VcMembers *members, GError **error)
{
  for (guint i = 0; i < members->inside->len; i++)
    {
      VcMember *member = members->inside->pdata[i];
      const VcMember *late = g_hash_table_lookup (members->late, GUINT_TO_POINTER (member->source));
      if (late == NULL || member->size > 0)
        continue;
      member->size = late->size;
      member->source = late->source;
      if (!check_limits (members, member->size, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
vc_members_finish (VcMembers *members, GError **error)
{
  if (g_hash_table_size (members->late) > 0 && !take_late_content (members, error))
    return FALSE;
  if (members->inside->len > 0)
    return TRUE;
  if (members->guessing || *members->prefix == '\0' || members->first_top == NULL)
    return vc_fail (error, VC_ERROR_INVALID, "the archive holds no files");
  vc_error_set (error, VC_ERROR_INVALID, "the archive has no files below the strip_prefix \"%s\"",
                members->prefix);
  vc_error_hint (error,
                 "it starts with \"%s\"; without strip_prefix, a single top folder is stripped",
                 members->first_top);
  return FALSE;
}

const char *
vc_members_prefix (const VcMembers *members)
{
  return members->prefix;
}

gboolean
vc_members_have_litter (const VcMembers *members)
{
  return members->has_litter;
}

const GArray *
vc_members_repeats (const VcMembers *members)
{
  return members->repeats;
}

VcMember *
vc_members_find (const VcMembers *members, const char *path)
{
  g_autofree char *name = vc_path_join (members->prefix, path);
  VcMember *member = g_hash_table_lookup (members->files, name);
  return member != NULL && member->path != NULL ? member : NULL;
}

const GPtrArray *
vc_members_all (const VcMembers *members)
{
  return members->inside;
}

void
vc_members_list (VcMembers *members, const char *folder, GPtrArray *paths)
{
  g_autofree char *name = vc_path_join (members->prefix, folder);
  if (*folder != '\0' && !g_hash_table_contains (members->folders, name))
    return;
  if (members->sorted == NULL)
    {
      members->sorted = vc_manifest_new ();
      for (guint i = 0; i < members->inside->len; i++)
        vc_manifest_add (members->sorted,
                         &(VcEntry){ .path = ((VcMember *) members->inside->pdata[i])->path });
      vc_manifest_sort (members->sorted);
    }
  vc_manifest_list (members->sorted, folder, paths);
}

void
vc_members_list_hollows (const VcMembers *members, VcHollow kind, GPtrArray *paths)
{
  if (kind == VC_HOLLOW_SUBMODULE)
    return;
  GHashTableIter each;
  g_hash_table_iter_init (&each, kind == VC_HOLLOW_EMPTY ? members->empty : members->folders);
  for (gpointer name; g_hash_table_iter_next (&each, &name, NULL);)
    {
      const char *path = vc_path_below (name, members->prefix);
      if (path == NULL || *path == '\0')
        continue;
      if (kind == VC_HOLLOW_EMPTY ? !vc_path_is_reserved (path)
                                  : vc_path_has_git (vc_path_name (path)))
        g_ptr_array_add (paths, g_strdup (path));
    }
}
