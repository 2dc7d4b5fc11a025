/* The three-way merge, with its list rules and its proposals.
 *
 * The input's first line names up to three files. Each further line starts with a mark that says
 * where the rest of it belongs, so that a mutation can change all three versions alike. The marks
 * 1 to 7 are for the first file, A to G for the second, and a to g for the third. Their low bits
 * are 1 for the base, 2 for upstream and 4 for the step. */
#include "fuzz.h"

#include "merge/flaws.h"
#include "merge/gains.h"
#include "merge/made.h"
#include "merge/moved.h"
#include "merge/names.h"
#include "tree/changes.h"

enum
{
  FILES = 3,
  MARKS_PER_FILE = 32,
};

/* The file with that number as @side has it; NULL if it has no line of it. */
static VcFile *
pick_lines (const char *lines, guint number, VcMergeSide side)
{
  g_autoptr (GString) text = g_string_new (NULL);
  for (const char *line = lines; *line != '\0';)
    {
      const char *end = strchrnul (line, '\n');
      end += *end == '\n';
      guchar mark = (guchar) *line;
      if (mark / MARKS_PER_FILE == number + 1 && (mark & (1U << side)) != 0)
        g_string_append_len (text, line + 1, end - line - 1);
      line = end;
    }
  return text->len > 0 ? vc_file_new (VC_MODE_FILE, g_bytes_new (text->str, text->len)) : NULL;
}

/* NULL for a conflict. */
static GBytes *
merge_lines (VcFile *base, VcFile *upstream, VcFile *step, VcMergeRules rules)
{
  VcFile *const versions[] = { base, upstream, step };
  g_autoptr (GArray) regions = vc_regions_find (versions, rules);
  g_autoptr (GBytes) text = vc_regions_join (versions, regions);
  return vc_regions_conflict (regions) == NULL ? g_steal_pointer (&text) : NULL;
}

static void
check_gives (VcFile *base, VcFile *upstream, VcFile *step, const VcFile *expected)
{
  g_autoptr (GBytes) text = merge_lines (base, upstream, step, VC_RULES_ALL);
  g_assert_true (text != NULL && g_bytes_equal (text, expected->data));
}

static void
check_lines (VcFile *base, VcFile *ours, VcFile *theirs)
{
  check_gives (base, ours, base, ours);
  check_gives (base, base, theirs, theirs);
  check_gives (base, theirs, theirs, theirs);

  /* git's rules do not care which side is which. */
  g_autoptr (GBytes) one_way = merge_lines (base, ours, theirs, VC_RULES_SAFE);
  g_autoptr (GBytes) other_way = merge_lines (base, theirs, ours, VC_RULES_SAFE);
  g_assert_true ((one_way == NULL) == (other_way == NULL));
  g_assert_true (one_way == NULL || g_bytes_equal (one_way, other_way));
}

/* Its changes must be to the files that @tree really has. */
static void
check_result (const VcMerge *merge, VcTree *tree)
{
  g_assert_true (merge->conflicts->len + merge->doubts->len == 0
                 || !vc_verdict_applies (merge->verdict));
  for (guint i = 0; i < merge->changes->len; i++)
    {
      const VcChange *change = merge->changes->pdata[i];
      g_autoptr (VcFile) file = NULL;
      g_assert_true (vc_tree_read (tree, change->path, &file, NULL));
      g_assert_true (vc_file_equal (file, change->before));
    }
}

/* Asks what package/taken.c and package/propose.c ask. */
static void
merge_into_upstream (VcTree *base, const GPtrArray *changes, VcTree *upstream, VcMergeRules rules)
{
  g_autoptr (VcMerge) merge = vc_merge (base, changes, upstream, rules, NULL);
  g_assert_nonnull (merge);
  check_result (merge, upstream);
  if (rules != VC_RULES_ALL)
    {
      vc_merge_is_made (merge);
      vc_merge_repeats (merge);
      vc_merge_looks_undone (merge);
      return;
    }
  g_assert_true (vc_merge_avoid_repeats (merge, upstream, NULL));
  g_assert_cmpuint (vc_merge_share_made (merge), <=, 100);
  g_assert_true (vc_merge_follow_moves (merge, base, upstream, NULL));
  vc_merge_check_results (merge);
  const VcNameSearch search = { .in_headers = TRUE, .is_wary = merge->doubts->len > 0 };
  g_assert_true (vc_merge_check_names (merge, base, upstream, search, NULL));
  check_result (merge, upstream);
}

static void
check_trees (VcTree *base, VcTree *upstream, VcOverlay *step)
{
  g_autoptr (GPtrArray) changes = vc_overlay_changes (step);
  g_autoptr (VcMerge) on_base = vc_merge (base, changes, base, VC_RULES_ALL, NULL);
  g_assert_true (on_base->conflicts->len == 0 && vc_changes_equal (on_base->changes, changes));
  g_autoptr (VcMerge) twice = vc_merge (base, changes, vc_overlay_tree (step), VC_RULES_ALL, NULL);
  g_assert_true (twice->conflicts->len == 0 && twice->changes->len == 0);

  merge_into_upstream (base, changes, upstream, VC_RULES_SAFE);
  merge_into_upstream (base, changes, upstream, VC_RULES_ALL);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *text = g_strndup ((const char *) data, size);
  char *lines = strchr (text, '\n');
  if (lines == NULL)
    return -1;
  *lines++ = '\0';
  g_auto (GStrv) paths = g_strsplit (text, " ", FILES);

  g_autoptr (VcTree) empty = vc_empty_tree_new ();
  g_autoptr (VcOverlay) base = vc_overlay_new (empty);
  g_autoptr (VcOverlay) upstream = vc_overlay_new (empty);
  for (guint i = 0; paths[i] != NULL; i++)
    {
      g_autoptr (VcFile) old = pick_lines (lines, i, VC_MERGE_BASE);
      g_autoptr (VcFile) new = pick_lines (lines, i, VC_MERGE_UPSTREAM);
      g_autoptr (VcFile) patched = pick_lines (lines, i, VC_MERGE_STEP);
      if (!vc_overlay_set (base, paths[i], old, NULL)
          || !vc_overlay_set (upstream, paths[i], new, NULL))
        return -1;
      if (old != NULL && new != NULL && patched != NULL)
        check_lines (old, new, patched);
    }
  g_autoptr (VcOverlay) step = vc_overlay_new (vc_overlay_tree (base));
  for (guint i = 0; paths[i] != NULL; i++)
    {
      g_autoptr (VcFile) patched = pick_lines (lines, i, VC_MERGE_STEP);
      if (!vc_overlay_set (step, paths[i], patched, NULL))
        return -1;
    }
  check_trees (vc_overlay_tree (base), vc_overlay_tree (upstream), step);
  return 0;
}
