#include "jobs/check/resolutions.h"

#include "base/file.h"
#include "base/path.h"
#include "base/project.h"
#include "base/text.h"
#include "patch/apply.h"
#include "patch/diff.h"
#include "tree/walk.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER_NAME ".vendorctl-resolutions"

/* A file has this line, lines of "key: value", an empty line, and the lines that were chosen. */
#define FIRST_LINE "vendorctl resolution 1\n"
#define IN_PART "\nother-edits: yes\n"

enum
{
  NAME_LENGTH = 20,
};

static const char rule[] = "the same clash was resolved before";
static const char step_rule[] = "the same step was resolved before, with the same conflicts";

struct VcResolutions
{
  const VcBuildFiles *files; /* NULL for a recipe */
  char *project;
  GPtrArray *near;   /* folders whose resolutions all count; NULL until they are needed */
  GPtrArray *beside; /* folders of neighbouring projects; these count only for the same upstream */
  GHashTable *noted; /* maps a file's name to its new GBytes, or to NULL to delete it */
};

VcResolutions *
vc_resolutions_new (const VcOperand *operand)
{
  VcResolutions *resolutions = g_new0 (VcResolutions, 1);
  const VcRecipe *recipe = vc_operand_recipe (operand);
  resolutions->files = operand->files;
  if (recipe == NULL)
    resolutions->project = g_strdup (operand->files->home);
  else
    resolutions->project
        = recipe->shipped ? vc_project_folder (FOLDER_NAME) : g_strdup (recipe->project);
  resolutions->noted
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_bytes_unref);
  return resolutions;
}

void
vc_resolutions_free (VcResolutions *resolutions)
{
  g_free (resolutions->project);
  g_clear_pointer (&resolutions->near, g_ptr_array_unref);
  g_clear_pointer (&resolutions->beside, g_ptr_array_unref);
  g_hash_table_unref (resolutions->noted);
  g_free (resolutions);
}

/* Outside the project, only the user's own resolutions count. */
static void
add_folder (GPtrArray *folders, const char *project, gboolean is_ours)
{
  g_autofree char *path = g_build_filename (project, FOLDER_NAME, NULL);
  struct stat status;
  if (lstat (path, &status) == 0 && S_ISDIR (status.st_mode)
      && (is_ours || status.st_uid == geteuid ()))
    g_ptr_array_add (folders, g_steal_pointer (&path));
}

/* An applied tree holds upstream's files, so resolutions in it are not the user's. */
static gboolean
visit (const char *folder, const GPtrArray *children, gpointer data)
{
  if (vc_children_have_file (children, VC_STAMP_NAME))
    return FALSE;
  add_folder (data, folder, FALSE);
  return TRUE;
}

static void
add_siblings (GPtrArray *folders, const char *project)
{
  g_autofree char *parent = g_path_get_dirname (project);
  struct stat status;
  /* Folders in a place like /tmp have nothing to do with each other. */
  if (stat (parent, &status) != 0 || (status.st_mode & S_IWOTH) != 0)
    return;
  g_autoptr (GDir) listing = g_dir_open (parent, 0, NULL);
  for (const char *name; listing != NULL && (name = g_dir_read_name (listing)) != NULL;)
    {
      g_autofree char *sibling = g_build_filename (parent, name, NULL);
      g_autofree char *stamp = g_build_filename (sibling, VC_STAMP_NAME, NULL);
      if (!g_file_test (stamp, G_FILE_TEST_EXISTS))
        add_folder (folders, sibling, FALSE);
    }
}

/* Without git, nothing says where the project ends, so the folders around it are looked at too. */
static void
find_folders (VcResolutions *resolutions)
{
  if (resolutions->near != NULL)
    return;
  resolutions->near = g_ptr_array_new_with_free_func (g_free);
  resolutions->beside = g_ptr_array_new_with_free_func (g_free);
  add_folder (resolutions->near, resolutions->project, TRUE);
  g_autofree char *git = g_build_filename (resolutions->project, ".git", NULL);
  if (resolutions->files != NULL || g_file_test (git, G_FILE_TEST_EXISTS))
    return;
  g_autofree char *surroundings = vc_project_surroundings (resolutions->project);
  vc_walk (surroundings, VC_MAX_SEARCHED_FOLDERS, visit, resolutions->near);
  add_siblings (resolutions->beside, resolutions->project);
}

/* The line that tells where the package comes from. It is a digest, as a URL may hold a secret. */
static char *
origin_line (const VcSeries *series)
{
  const VcPin *pin = series->package->pin;
  g_autofree char *place = g_strdup (pin->upstream_git != NULL ? pin->upstream_git : pin->git);
  if (place == NULL)
    place = g_path_get_dirname (pin->urls != NULL && *pin->urls != NULL ? *pin->urls : pin->name);
  g_autofree char *real = g_path_is_absolute (place) ? vc_real_path (place) : g_strdup (place);
  VcDigest digest = vc_digest_of (real, strlen (real));
  return g_strdup_printf ("\nupstream: %.*s\n", NAME_LENGTH, vc_digest_hex (&digest).text);
}

static gboolean
is_clash (const VcRegion *region)
{
  return region->text == NULL || region->rule == rule;
}

/* For each clash of @file in order, the name of the file that would hold its resolution. */
static GPtrArray *
name_clashes (const VcMergedFile *file)
{
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (VcLines) base = vc_lines_new (file->versions[VC_MERGE_BASE]);
  g_autoptr (VcLines) upstream = vc_lines_new (file->versions[VC_MERGE_UPSTREAM]);
  g_autoptr (VcLines) step = vc_lines_new (file->versions[VC_MERGE_STEP]);
  const VcLines *const lines[VC_MERGE_SIDES] = { base, upstream, step };
  for (guint i = 0; i < file->regions->len; i++)
    {
      const VcRegion *region = &g_array_index (file->regions, VcRegion, i);
      if (!is_clash (region))
        continue;
      VcDigest parts[VC_MERGE_SIDES];
      for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
        {
          g_autoptr (GBytes) text = vc_lines_slice (lines[side], region->lines[side]);
          parts[side] = vc_digest_of_bytes (text);
        }
      VcDigest whole = vc_digest_of (parts, sizeof parts);
      g_ptr_array_add (names, g_strndup (vc_digest_hex (&whole).text, NAME_LENGTH));
    }
  return names;
}

/* The name of the file that would hold the whole resolved patch of @step, with the conflicts of
 * @merge. */
static char *
name_step (const VcStep *step, const VcMerge *merge)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  VcDigest digest;
  if (step->patch != NULL)
    {
      digest = vc_digest_of_bytes (step->patch->text);
      vc_hasher_add (hasher, &digest, sizeof digest);
    }
  else
    vc_recipe_step_hash (step->written, hasher, NULL);
  for (guint i = 0; i < merge->files->len; i++)
    {
      const VcMergedFile *file = merge->files->pdata[i];
      g_autoptr (GPtrArray) names = file->regions != NULL ? name_clashes (file) : NULL;
      for (guint j = 0; names != NULL && j < names->len; j++)
        vc_hasher_add_text (hasher, names->pdata[j]);
      if (file->problem == NULL || (names != NULL && names->len > 0))
        continue;
      const VcFile *upstream = file->versions[VC_MERGE_UPSTREAM];
      digest = upstream != NULL ? vc_digest_of_bytes (upstream->data) : (VcDigest){ { 0 } };
      vc_hasher_add_text (hasher, file->path);
      vc_hasher_add (hasher, &digest, sizeof digest);
    }
  digest = vc_hasher_finish (hasher);
  return g_strndup (vc_digest_hex (&digest).text, NAME_LENGTH);
}

typedef struct
{
  char *path;
  GBytes *text; /* NULL until one is found */
  gboolean in_part;
  struct timespec time;
} Found;

static void
found_clear (Found *found)
{
  g_clear_pointer (&found->path, g_free);
  g_clear_pointer (&found->text, g_bytes_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Found, found_clear)

static gboolean
is_later (struct timespec a, struct timespec b)
{
  return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Puts the newest file called @name in @folders into @found. If @origin is not NULL, the file must
 * have that line. A damaged file is ignored, so the conflict stays. */
static void
look_in (const GPtrArray *folders, const char *name, const char *origin, Found *found)
{
  for (guint i = 0; i < folders->len; i++)
    {
      g_autofree char *path = g_build_filename (folders->pdata[i], name, NULL);
      struct stat status;
      if (lstat (path, &status) != 0 || !S_ISREG (status.st_mode)
          || (found->text != NULL && !is_later (status.st_mtim, found->time)))
        continue;
      g_autoptr (GBytes) whole = vc_read_file (path, NULL);
      gsize size = 0;
      const char *data = whole != NULL ? vc_text_of (whole, &size) : "";
      const char *gap = memmem (data, size, "\n\n", 2);
      gsize start = gap != NULL ? (gsize) (gap - data) + 2 : 0;
      g_autofree char *head = g_strndup (data, start);
      if (!g_str_has_prefix (head, FIRST_LINE) || (origin != NULL && strstr (head, origin) == NULL))
        continue;
      found_clear (found);
      *found = (Found){ g_steal_pointer (&path), g_bytes_new (data + start, size - start),
                        strstr (head, IN_PART) != NULL, status.st_mtim };
    }
}

/* Gives the path of what was found, as a report shows it; or NULL. */
static const char *
find (const VcResolutions *resolutions, const char *name, const char *origin, Found *found)
{
  look_in (resolutions->near, name, NULL, found);
  look_in (resolutions->beside, name, origin, found);
  const char *below
      = found->text != NULL ? vc_path_below (found->path, resolutions->project) : NULL;
  return below != NULL ? below : found->path;
}

/* Takes the patch that a person has made of @step before, if there is one and it fits. */
static gboolean
recall_step (const VcResolutions *resolutions, const char *origin, const VcSeries *series,
             const VcStep *step, VcMerge *merge)
{
  g_autofree char *name = name_step (step, merge);
  g_auto (Found) found = { 0 };
  const char *shown = find (resolutions, name, origin, &found);
  g_autoptr (VcPatch) patch = shown != NULL ? vc_patch_parse (found.text, shown, NULL) : NULL;
  g_autoptr (VcOverlay) result = vc_overlay_new (vc_overlay_tree (series->result));
  VcVerdict verdict;
  if (patch == NULL
      || (patch->files->len > 0
          && !vc_patch_apply (patch, &(VcPatchOptions){ .strip = 1 }, result, &verdict, NULL,
                              NULL)))
    return FALSE;
  const VcMergedFile *first = merge->conflicts->pdata[0];
  g_ptr_array_set_size (merge->doubts, 0);
  vc_merge_doubt (
      merge, first->path, vc_merged_file_line (first), step_rule,
      g_strdup_printf ("the whole result is from %s, and may not suit this tree", shown));
  g_ptr_array_set_size (merge->conflicts, 0);
  g_ptr_array_unref (merge->changes);
  merge->changes = vc_overlay_changes (result);
  return TRUE;
}

static void
recall_file (const VcResolutions *resolutions, const char *origin, VcMerge *merge,
             VcMergedFile *file)
{
  g_autoptr (GPtrArray) names = name_clashes (file);
  for (guint i = 0, next = 0; i < file->regions->len; i++)
    {
      VcRegion *region = &g_array_index (file->regions, VcRegion, i);
      if (!is_clash (region))
        continue;
      const char *name = names->pdata[next++];
      g_auto (Found) found = { 0 };
      const char *shown = find (resolutions, name, origin, &found);
      if (shown == NULL)
        continue;
      region->rule = rule;
      region->text = g_bytes_ref (found.text);
      vc_merge_doubt (merge, file->path, (guint) region->lines[VC_MERGE_UPSTREAM].start + 1, rule,
                      g_strdup_printf ("the lines are from %s, and %s", shown,
                                       found.in_part ? "the edits that were made elsewhere along "
                                                       "with them are not repeated"
                                                     : "may not suit this place"));
    }
}

VcFile *
vc_merged_file_with (const VcMergedFile *merged, GBytes *text)
{
  const VcFile *base = merged->versions[VC_MERGE_BASE];
  VcMode mode = merged->versions[VC_MERGE_UPSTREAM]->mode;
  if (base != NULL && base->mode == mode)
    mode = merged->versions[VC_MERGE_STEP]->mode;
  return vc_file_new (mode, text);
}

gboolean
vc_resolutions_recall (VcResolutions *resolutions, const VcSeries *series, const VcStep *step,
                       VcOutcome *outcome, GError **error)
{
  /* Nothing is rebased on the pin, and nor is a carried patch that is not the user's own. */
  if (resolutions == NULL || !series->has_base || vc_step_is_fixed (step)
      || vc_outcome_conflicts (outcome)->len == 0)
    return TRUE;
  find_folders (resolutions);
  VcMerge *merge = outcome->merge;
  guint doubts = merge->doubts->len;
  g_autofree char *origin = origin_line (series);
  g_autoptr (VcOverlay) result = vc_overlay_new (vc_overlay_tree (series->result));
  vc_overlay_take (result, merge->changes);
  for (guint i = 0; i < merge->conflicts->len;)
    {
      VcMergedFile *file = merge->conflicts->pdata[i];
      gboolean has_clashes = vc_merged_file_line (file) > 0;
      if (has_clashes)
        recall_file (resolutions, origin, merge, file);
      if (!has_clashes || vc_merged_file_line (file) > 0)
        {
          i++;
          continue;
        }
      file->result = vc_merged_file_with (file, vc_regions_join (file->versions, file->regions));
      g_clear_pointer (&file->problem, g_free);
      g_ptr_array_remove_index (merge->conflicts, i);
      if (!vc_overlay_set (result, file->path, file->result, error))
        return FALSE;
    }
  if (merge->conflicts->len == 0 || !recall_step (resolutions, origin, series, step, merge))
    {
      if (merge->doubts->len == doubts)
        return TRUE;
      g_ptr_array_unref (merge->changes);
      merge->changes = vc_overlay_changes (result);
    }
  if (merge->conflicts->len == 0)
    merge->verdict = VC_VERDICT_REVIEW;
  vc_outcome_follow_merge (outcome);
  return TRUE;
}

/* The merged file with a marker line, a "gap", in place of each clash. Comparing it with the
 * resolved file shows what the person put in each gap. */
static VcFile *
with_gaps (const VcMergedFile *file)
{
  g_autoptr (GBytes) gap = g_bytes_new_static (VC_MARKER_UPSTREAM "\n", sizeof VC_MARKER_UPSTREAM);
  g_autoptr (GArray) regions = g_array_new (FALSE, FALSE, sizeof (VcRegion));
  for (guint i = 0; i < file->regions->len; i++)
    {
      VcRegion region = g_array_index (file->regions, VcRegion, i);
      if (is_clash (&region))
        region.text = gap;
      g_array_append_val (regions, region);
    }
  return vc_file_new (VC_MODE_FILE, vc_regions_join (file->versions, regions));
}

static guint
count_gaps (const VcLines *lines, VcLineRange range)
{
  g_autoptr (GPtrArray) texts = vc_lines_texts (lines, range);
  guint count = 0;
  for (guint i = 0; i < texts->len; i++)
    count += strcmp (texts->pdata[i], VC_MARKER_UPSTREAM) == 0;
  return count;
}

/* What took the place of one clash. */
typedef struct
{
  char *name;
  const char *path;
  GBytes *text; /* NULL if it cannot be told from other edits */
  gboolean is_upstreams;
} Choice;

static void
choice_clear (gpointer data)
{
  g_free (((Choice *) data)->name);
  g_bytes_unref (((Choice *) data)->text);
}

/* Is @other a separate edit that is so close to @hunk that the lines between them could belong to
 * either? */
static gboolean
blurs (const VcLines *lines, const VcLineChange *hunk, const VcLineChange *other)
{
  const VcLineChange *above = MIN (hunk, other), *below = MAX (hunk, other);
  return count_gaps (lines, other->before) == 0
         && below->before.start - above->before.end < VC_USUAL_CONTEXT;
}

/* Adds a Choice for each clash of @file. Returns whether @resolved has other edits too. */
static gboolean
add_choices (GArray *choices, const VcMergedFile *file, const GPtrArray *names,
             const VcFile *resolved)
{
  guint first = choices->len, next = first;
  for (guint i = 0; i < names->len; i++)
    g_array_append_vals (choices, &(Choice){ g_strdup (names->pdata[i]), .path = file->path }, 1);
  if (resolved == NULL || !vc_file_has_lines (resolved))
    return TRUE;

  g_autoptr (VcFile) frame = with_gaps (file);
  g_autoptr (VcLines) before = vc_lines_new (frame), after = vc_lines_new (resolved);
  g_autoptr (GArray) hunks = vc_lines_compare (frame, resolved, 0);
  if (count_gaps (before, (VcLineRange){ 0, vc_lines_count (before) }) != names->len)
    return TRUE;
  gboolean has_others = FALSE;
  for (guint i = 0; i < hunks->len; i++)
    {
      const VcLineChange *hunk = &g_array_index (hunks, VcLineChange, i);
      guint gaps = count_gaps (before, hunk->before);
      has_others = has_others || gaps == 0 || gaps < vc_range_length (hunk->before);
      if (gaps == 1 && vc_range_length (hunk->before) == 1
          && !(i > 0 && blurs (before, hunk, hunk - 1))
          && !(i + 1 < hunks->len && blurs (before, hunk, hunk + 1)))
        g_array_index (choices, Choice, next).text = vc_lines_slice (after, hunk->after);
      next += gaps;
    }

  g_autoptr (VcLines) upstream = vc_lines_new (file->versions[VC_MERGE_UPSTREAM]);
  for (guint i = 0; i < file->regions->len; i++)
    {
      const VcRegion *region = &g_array_index (file->regions, VcRegion, i);
      if (!is_clash (region))
        continue;
      Choice *choice = &g_array_index (choices, Choice, first++);
      g_autoptr (GBytes) theirs = vc_lines_slice (upstream, region->lines[VC_MERGE_UPSTREAM]);
      choice->is_upstreams = choice->text != NULL && g_bytes_equal (choice->text, theirs);
    }
  return has_others;
}

static GBytes *
write_choice (const Choice *choice, const char *origin, gboolean in_part)
{
  g_autofree char *path = vc_text_printable (choice->path, "");
  GString *out = g_string_new (FIRST_LINE);
  g_string_append_printf (out, "file: %s%s%s\n", path, origin, in_part ? &IN_PART[1] : "");
  gsize size;
  const char *text = vc_text_of (choice->text, &size);
  return g_string_free_to_bytes (g_string_append_len (out, text, (gssize) size));
}

void
vc_resolutions_note (VcResolutions *resolutions, const VcSeries *series, const VcStep *step,
                     const VcMerge *merge, const GPtrArray *changes)
{
  g_autoptr (GHashTable) edited = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < changes->len; i++)
    g_hash_table_insert (edited, ((VcChange *) changes->pdata[i])->path, changes->pdata[i]);
  g_autoptr (GArray) choices = g_array_new (FALSE, FALSE, sizeof (Choice));
  g_array_set_clear_func (choices, choice_clear);
  gboolean in_part
      = merge->doubts->len > 0 && ((const VcDoubt *) merge->doubts->pdata[0])->rule == step_rule;
  gboolean needs_patch = FALSE;
  for (guint i = 0; i < merge->files->len; i++)
    {
      const VcMergedFile *file = merge->files->pdata[i];
      g_autoptr (GPtrArray) names = file->regions != NULL ? name_clashes (file) : NULL;
      if (names == NULL || names->len == 0)
        {
          needs_patch |= file->problem != NULL;
          continue;
        }
      const VcChange *change = g_hash_table_lookup (edited, file->path);
      in_part |= add_choices (choices, file, names,
                              change != NULL ? change->after : file->versions[VC_MERGE_UPSTREAM]);
      g_hash_table_remove (edited, file->path);
    }
  for (guint i = 0; i < merge->changes->len; i++)
    {
      const VcChange *merged = merge->changes->pdata[i];
      const VcChange *change = g_hash_table_lookup (edited, merged->path);
      if (change != NULL && vc_file_equal (change->after, merged->after))
        g_hash_table_remove (edited, merged->path);
    }
  in_part = in_part || g_hash_table_size (edited) > 0;

  g_autofree char *origin = origin_line (series);
  for (guint i = 0; i < choices->len; i++)
    {
      const Choice *choice = &g_array_index (choices, Choice, i);
      /* If the person took upstream's lines and also edited elsewhere, they may have moved our
       * change there. Repeating just this choice would lose it. */
      gboolean stands = choice->text != NULL && !(in_part && choice->is_upstreams);
      g_hash_table_insert (resolutions->noted, g_strdup (choice->name),
                           stands ? write_choice (choice, origin, in_part) : NULL);
      needs_patch |= !stands;
    }
  if (choices->len == 0 && !needs_patch)
    return;
  g_autoptr (GBytes) patch
      = needs_patch ? vc_diff_write (changes, NULL, &(VcPatchOptions){ .strip = 1 }, NULL) : NULL;
  const Choice whole = { .path = vc_path_name (step->name), .text = patch };
  g_hash_table_insert (resolutions->noted, name_step (step, merge),
                       patch != NULL ? write_choice (&whole, origin, FALSE) : NULL);
}

static gboolean
is_absent_or (const char *path, mode_t type)
{
  struct stat status;
  return lstat (path, &status) != 0 || (status.st_mode & S_IFMT) == type;
}

void
vc_resolutions_save (const VcResolutions *resolutions, VcBatch *batch, VcProgress *progress)
{
  /* A checkout that is not in git could keep them only among the project's own files, so it keeps
   * none. */
  if (resolutions->files != NULL && !resolutions->files->is_in_git)
    return;
  g_autofree char *folder = g_build_filename (resolutions->project, FOLDER_NAME, NULL);
  const char *changed = g_file_test (folder, G_FILE_TEST_EXISTS) ? folder : resolutions->project;
  gboolean can_write = is_absent_or (folder, S_IFDIR) && access (changed, W_OK) == 0;
  GHashTableIter noted;
  gpointer name, text;
  for (g_hash_table_iter_init (&noted, resolutions->noted);
       g_hash_table_iter_next (&noted, &name, &text);)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      if (can_write && is_absent_or (path, S_IFREG))
        vc_batch_put (batch, path, text);
      else if (text != NULL)
        vc_say (progress, VC_SAY_NOTICE, "cannot write %s, so that resolution is not remembered",
                path);
    }
}
