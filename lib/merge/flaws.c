#include "merge/flaws.h"

#include "base/text.h"
#include "merge/source.h"
#include "merge/words.h"

#include <string.h>

/* How many more blocks @file opens than it closes: with braces, and with #if or CMake's if(). */
typedef struct
{
  gint64 braces, conditions;
} Balance;

static gint64
condition_opened_by (const char *code)
{
  static GRegex *regex;
  if (g_once_init_enter (&regex))
    g_once_init_leave (&regex, g_regex_new ("^\\s*(?:#\\s*(end)?if|(end)?if\\s*\\()",
                                            G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
  g_autoptr (GMatchInfo) match = NULL;
  if (!g_regex_match (regex, code, 0, &match))
    return 0;
  return g_match_info_get_match_count (match) > 1 ? -1 : 1;
}

static Balance
balance_of (const char *path, const VcFile *file)
{
  Balance balance = { 0, 0 };
  gboolean is_cmake
      = g_str_has_suffix (path, ".cmake") || g_str_has_suffix (path, "CMakeLists.txt");
  g_autoptr (VcLines) lines = vc_lines_new (file);
  for (gsize i = 0; i < vc_lines_count (lines); i++)
    {
      g_autofree char *code = g_strchug (vc_line_code (path, lines, i));
      for (const char *at = code; *at != '\0'; at++)
        balance.braces += (*at == '{') - (*at == '}');
      if (is_cmake || *code == '#')
        balance.conditions += condition_opened_by (code);
    }
  return balance;
}

/* Upstream may have taken out a block's first line because it moved that, and the step then takes
 * out the last one alone. */
static gboolean
is_unbalanced (const VcMergedFile *file)
{
  Balance upstream = balance_of (file->path, file->versions[VC_MERGE_UPSTREAM]);
  Balance step = balance_of (file->path, file->versions[VC_MERGE_STEP]);
  Balance result = balance_of (file->path, file->result);
  return (result.braces != upstream.braces && result.braces != step.braces)
         || (result.conditions != upstream.conditions && result.conditions != step.conditions);
}

static gboolean
changes_only_numbers (GBytes *before, GBytes *after)
{
  g_auto (VcWords) old = vc_words_of (before);
  g_auto (VcWords) new = vc_words_of (after);
  gboolean any = FALSE;
  for (gsize i = 0; old.count == new.count &&i < old.count; i++)
    {
      if (vc_word_hash (&old, i) == vc_word_hash (&new, i))
        continue;
      if (!g_ascii_isdigit (new.text[vc_word_at (&new, i)->start]))
        return FALSE;
      any = TRUE;
    }
  return any;
}

/* The region in which both sides changed only numbers, and alike, if each also adds lines of its
 * own. That may be a count that both have raised. */
static const VcRegion *
find_shared_count (const VcMergedFile *file)
{
  g_autoptr (VcLines) base = vc_lines_new (file->versions[VC_MERGE_BASE]);
  const VcRegion *count = NULL;
  gboolean step_adds = FALSE, upstream_adds = FALSE;
  for (guint i = 0; i < file->regions->len; i++)
    {
      const VcRegion *region = &g_array_index (file->regions, VcRegion, i);
      gsize length = vc_range_length (region->lines[VC_MERGE_BASE]);
      g_autoptr (GBytes) before = vc_lines_slice (base, region->lines[VC_MERGE_BASE]);
      if (region->by_step && region->by_upstream && changes_only_numbers (before, region->text))
        count = region;
      step_adds |= !region->by_upstream && vc_range_length (region->lines[VC_MERGE_STEP]) > length;
      upstream_adds
          |= !region->by_step && vc_range_length (region->lines[VC_MERGE_UPSTREAM]) > length;
    }
  return step_adds && upstream_adds ? count : NULL;
}

static void
check_rest (VcMerge *merge, const VcMergedFile *file)
{
  static const char rule[] = "upstream has made a part of the change";
  const VcRegion *count = find_shared_count (file);
  if (count != NULL)
    vc_merge_doubt (merge, file->path, (guint) count->lines[VC_MERGE_UPSTREAM].start + 1, rule,
                    g_strdup ("both sides changed this number, and it may have to count the new "
                              "lines of both"));
  else if (vc_is_source_file (file->path) && is_unbalanced (file))
    vc_merge_doubt (merge, file->path, 0, rule,
                    g_strdup ("the rest of it leaves a block without its start or its end"));
}

static gboolean
is_utf8 (const VcFile *file)
{
  gsize size = 0;
  const char *text = file != NULL ? vc_text_of (file->data, &size) : "";
  return g_utf8_validate_len (text, size, NULL);
}

static gboolean
mixes_encodings (const VcMergedFile *file)
{
  return !is_utf8 (file->result) && !is_utf8 (file->versions[VC_MERGE_BASE])
         && is_utf8 (file->versions[VC_MERGE_UPSTREAM]);
}

/* Is @region right whatever becomes of the lines next to it? That is known only of a line that one
 * side has edited. Any other may be a piece of a larger change. */
static gboolean
stands_alone (const VcRegion *region)
{
  gboolean is_one_line = TRUE;
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    is_one_line &= vc_range_length (region->lines[side]) == 1;
  return is_one_line && region->text != NULL && region->doubt == NULL
         && !(region->by_step && region->by_upstream);
}

static void
drop_doubts_within (VcMerge *merge, const VcMergedFile *file, VcLineRange lines)
{
  for (guint i = merge->doubts->len; i-- > 0;)
    {
      const VcDoubt *doubt = merge->doubts->pdata[i];
      if (strcmp (doubt->path, file->path) == 0 && doubt->line > lines.start
          && doubt->line <= lines.end + 1)
        g_ptr_array_remove_index (merge->doubts, i);
    }
}

/* The rules work line by line, so a conflict may hold just one line of a block that a side has
 * rewritten. A person who then takes the other side would keep the rest of that block too. */
static void
widen_conflicts (VcMerge *merge, const VcMergedFile *file)
{
  GArray *regions = file->regions;
  for (guint i = 0; i < regions->len; i++)
    {
      const VcRegion *all = &g_array_index (regions, VcRegion, 0);
      if (all[i].text != NULL)
        continue;
      guint last = i;
      while (i > 0 && vc_regions_touch (&all[i - 1], &all[i]) && !stands_alone (&all[i - 1]))
        i--;
      while (last + 1 < regions->len && vc_regions_touch (&all[last], &all[last + 1])
             && !stands_alone (&all[last + 1]))
        last++;
      if (last == i)
        continue;
      VcRegion whole = vc_regions_span (&all[i], &all[last]);
      drop_doubts_within (merge, file, whole.lines[VC_MERGE_UPSTREAM]);
      g_array_remove_range (regions, i, last - i + 1);
      g_array_insert_val (regions, i, whole);
    }
}

void
vc_merge_check_results (VcMerge *merge)
{
  for (guint i = 0; i < merge->files->len; i++)
    {
      const VcMergedFile *file = merge->files->pdata[i];
      if (file->regions == NULL)
        continue;
      gboolean has_conflict = vc_regions_conflict (file->regions) != NULL;
      if (has_conflict && file->result == NULL)
        widen_conflicts (merge, file);
      if (has_conflict || file->result == NULL)
        continue;
      if (merge->partly)
        check_rest (merge, file);
      if (mixes_encodings (file))
        vc_merge_doubt (merge, file->path, 0, "upstream has converted the file to UTF-8",
                        g_strdup ("the step's lines are still in another encoding"));
    }
}
