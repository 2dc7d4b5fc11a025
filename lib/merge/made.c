#include "merge/made.h"

#include "base/text.h"
#include "merge/source.h"
#include "merge/words.h"

/* The three versions of one file, split into lines. */
typedef struct
{
  VcLines *of[VC_MERGE_SIDES];
} Versions;

static Versions
versions_of (const VcMergedFile *file)
{
  Versions versions;
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    versions.of[side] = vc_lines_new (file->versions[side]);
  return versions;
}

static void
versions_clear (Versions *versions)
{
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    vc_lines_free (versions->of[side]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Versions, versions_clear)

static VcFile *
region_as_file (const Versions *versions, const VcRegion *region, VcMergeSide side)
{
  return vc_file_new (VC_MODE_FILE, vc_lines_slice (versions->of[side], region->lines[side]));
}

static gboolean
is_blank (GBytes *text)
{
  gsize size;
  const char *data = vc_text_of (text, &size);
  g_autofree char *bare = vc_text_bare (data, size);
  return *bare == '\0';
}

/* How many more times @lines has @run than @other has. */
static gint64
surplus (VcLines *lines, VcLines *other, GBytes *run)
{
  return (gint64) vc_lines_occurrences (lines, run, G_MAXUINT)
         - (gint64) vc_lines_occurrences (other, run, G_MAXUINT);
}

/* Does @upstream show every hunk from @base to @step, with @context lines around it? It must have
 * the new lines at least as often as @step has them, and the old ones no more often. A hunk whose
 * old or new lines are none, or blank, shows nothing. */
static gboolean
shows_all_hunks (const VcFile *base, const VcFile *upstream, const VcFile *step, guint context)
{
  g_autoptr (GArray) hunks = vc_lines_compare (base, step, context);
  g_autoptr (VcLines) base_lines = vc_lines_new (base);
  g_autoptr (VcLines) upstream_lines = vc_lines_new (upstream);
  g_autoptr (VcLines) step_lines = vc_lines_new (step);
  for (guint i = 0; i < hunks->len; i++)
    {
      const VcLineChange *hunk = &g_array_index (hunks, VcLineChange, i);
      g_autoptr (GBytes) old = vc_lines_slice (base_lines, hunk->before);
      g_autoptr (GBytes) new = vc_lines_slice (step_lines, hunk->after);
      if (g_bytes_get_size (old) == 0 || is_blank (new)
          || surplus (upstream_lines, step_lines, new) < 0
          || surplus (upstream_lines, step_lines, old) > 0)
        return FALSE;
    }
  return hunks->len > 0;
}

/* Has upstream made the step's change in a @region where it made others too? That holds if the two
 * only lay it out differently, or if upstream turned the same old lines into the same new ones. */
static gboolean
is_made_in_region (const char *path, const Versions *versions, const VcRegion *region)
{
  g_autoptr (VcFile) base = region_as_file (versions, region, VC_MERGE_BASE);
  g_autoptr (VcFile) upstream = region_as_file (versions, region, VC_MERGE_UPSTREAM);
  g_autoptr (VcFile) step = region_as_file (versions, region, VC_MERGE_STEP);
  return vc_file_equal (upstream, step)
         || (vc_texts_say_the_same (upstream->data, step->data, !vc_is_c_file (path))
             && !vc_texts_differ_only_in_spaces (base->data, step->data))
         || shows_all_hunks (base, upstream, step, 0);
}

static gboolean
is_made_in_file (const VcMergedFile *file)
{
  const VcFile *base = file->versions[VC_MERGE_BASE];
  const VcFile *upstream = file->versions[VC_MERGE_UPSTREAM];
  const VcFile *step = file->versions[VC_MERGE_STEP];
  if (file->regions == NULL
      || (base != NULL && base->mode != step->mode && upstream->mode != step->mode))
    return FALSE;

  g_auto (Versions) versions = versions_of (file);
  gboolean in_place = TRUE;
  for (guint i = 0; in_place && i < file->regions->len; i++)
    {
      const VcRegion *region = &g_array_index (file->regions, VcRegion, i);
      in_place = !region->by_step || is_made_in_region (file->path, &versions, region);
    }
  /* Or upstream has taken the change, and moved it along with the lines around it. */
  return in_place || shows_all_hunks (base, upstream, step, VC_USUAL_CONTEXT);
}

gboolean
vc_merge_is_made (const VcMerge *merge)
{
  gboolean made = merge->changes->len == 0;
  for (guint i = 0; made && i < merge->conflicts->len; i++)
    made = is_made_in_file (merge->conflicts->pdata[i]);
  return made;
}

static gboolean
repeats_in_file (const VcMergedFile *file)
{
  g_autoptr (GArray) hunks = vc_lines_compare (file->versions[VC_MERGE_BASE],
                                               file->versions[VC_MERGE_STEP], VC_USUAL_CONTEXT);
  g_auto (Versions) versions = versions_of (file);
  g_autoptr (VcLines) result = vc_lines_new (file->result);
  VcLines *upstream = versions.of[VC_MERGE_UPSTREAM];
  VcLines *step = versions.of[VC_MERGE_STEP];
  for (guint i = 0; i < hunks->len; i++)
    {
      g_autoptr (GBytes) new = vc_lines_slice (step, g_array_index (hunks, VcLineChange, i).after);
      if (surplus (upstream, step, new) >= 0 && surplus (result, upstream, new) > 0)
        return TRUE;
    }
  return FALSE;
}

gboolean
vc_merge_repeats (const VcMerge *merge)
{
  for (guint i = 0; i < merge->files->len; i++)
    {
      const VcMergedFile *file = merge->files->pdata[i];
      if (file->regions != NULL && file->result != NULL && repeats_in_file (file))
        return TRUE;
    }
  return FALSE;
}

static gboolean
has_words (GBytes *text)
{
  gsize size;
  const char *data = vc_text_of (text, &size);
  return vc_text_has_words (data, size);
}

static VcFile *
region_unindented (const Versions *versions, const VcRegion *region, VcMergeSide side)
{
  g_autoptr (GPtrArray) lines = vc_lines_texts (versions->of[side], region->lines[side]);
  GString *text = g_string_new (NULL);
  for (guint i = 0; i < lines->len; i++)
    g_string_append_printf (text, "%s\n", g_strstrip (lines->pdata[i]));
  return vc_file_new (VC_MODE_FILE, g_string_free_to_bytes (text));
}

typedef VcFile *(*RegionReader) (const Versions *versions, const VcRegion *region,
                                 VcMergeSide side);

static gboolean
reads_as_undone (const Versions *versions, const VcRegion *region, RegionReader reader)
{
  g_autoptr (VcFile) base = reader (versions, region, VC_MERGE_BASE);
  g_autoptr (VcFile) upstream = reader (versions, region, VC_MERGE_UPSTREAM);
  g_autoptr (VcFile) step = reader (versions, region, VC_MERGE_STEP);
  g_autoptr (VcLines) base_lines = vc_lines_new (base);
  g_autoptr (VcLines) upstream_lines = vc_lines_new (upstream);
  g_autoptr (VcLines) step_lines = vc_lines_new (step);
  g_autoptr (GArray) hunks = vc_lines_compare (base, step, 0);
  gboolean is_as_long_as_before = vc_range_length (region->lines[VC_MERGE_UPSTREAM])
                                  == vc_range_length (region->lines[VC_MERGE_BASE]);
  for (guint i = 0; i < hunks->len; i++)
    {
      const VcLineChange *hunk = &g_array_index (hunks, VcLineChange, i);
      g_autoptr (GBytes) old = vc_lines_slice (base_lines, hunk->before);
      g_autoptr (GBytes) new = vc_lines_slice (step_lines, hunk->after);
      if (has_words (new) && surplus (upstream_lines, step_lines, new) >= 0)
        continue;
      if (has_words (old) && surplus (upstream_lines, base_lines, old) >= 0)
        return TRUE;
      /* Lines that were only added or only removed show in the region's length. */
      if (has_words (old) != has_words (new) && is_as_long_as_before)
        return TRUE;
    }
  return FALSE;
}

/* Upstream may have indented the old lines anew, and the step's change may itself be indentation.
 */
static gboolean
is_undone_in_region (const Versions *versions, const VcRegion *region)
{
  return reads_as_undone (versions, region, region_as_file)
         || reads_as_undone (versions, region, region_unindented);
}

gboolean
vc_merge_looks_undone (const VcMerge *merge)
{
  gboolean any = FALSE;
  for (guint i = 0; i < merge->conflicts->len; i++)
    {
      const VcMergedFile *file = merge->conflicts->pdata[i];
      if (file->regions == NULL)
        continue;
      g_auto (Versions) versions = versions_of (file);
      for (guint j = 0; j < file->regions->len; j++)
        {
          const VcRegion *region = &g_array_index (file->regions, VcRegion, j);
          if (region->rule == NULL && !is_undone_in_region (&versions, region))
            return FALSE;
          any = any || region->rule == NULL;
        }
    }
  return any;
}

GPtrArray *
vc_merged_file_removals (const VcMergedFile *file)
{
  VcFile *base = file->versions[VC_MERGE_BASE];
  VcFile *step = file->versions[VC_MERGE_STEP];
  if (!vc_file_has_lines (base) || !vc_file_has_lines (step))
    return NULL;
  g_autoptr (GArray) hunks = vc_lines_compare (base, step, 0);
  g_autoptr (VcLines) base_lines = vc_lines_new (base);
  g_autoptr (VcLines) step_lines = vc_lines_new (step);
  g_autoptr (GPtrArray) runs = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  for (guint i = 0; i < hunks->len; i++)
    {
      const VcLineChange *hunk = &g_array_index (hunks, VcLineChange, i);
      g_autoptr (GBytes) old = vc_lines_slice (base_lines, hunk->before);
      g_autoptr (GBytes) new = vc_lines_slice (step_lines, hunk->after);
      if (has_words (new))
        return NULL;
      if (has_words (old))
        g_ptr_array_add (runs, g_steal_pointer (&old));
    }
  return g_steal_pointer (&runs);
}
