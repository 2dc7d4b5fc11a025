/* A change is known by its old lines and those around them, whatever their white space. They count
 * as moved if the files that could hold them have them once in the base, and once in upstream. */
#include "merge/moved.h"

#include "base/error.h"
#include "base/text.h"
#include "merge/align.h"
#include "merge/indent.h"
#include "merge/rules.h"
#include "merge/words.h"
#include "tree/rename.h"

#include <string.h>

enum
{
  MOST_CHANGES = 64,
  LEAST_CONTEXT = 2,  /* lines with words that must match, besides the old lines */
  LEAST_TELLING = 30, /* bytes that must match */
};

/* The lines of a file that are not blank, without their white space. */
typedef struct
{
  GPtrArray *texts;
  GArray *numbers; /* the gsize index of each among all lines */
} Outline;

static Outline
outline_of (const VcFile *file)
{
  Outline outline
      = { g_ptr_array_new_with_free_func (g_free), g_array_new (FALSE, FALSE, sizeof (gsize)) };
  g_autoptr (VcLines) lines = vc_lines_new (vc_file_has_lines (file) ? file : NULL);
  for (gsize i = 0; i < vc_lines_count (lines); i++)
    {
      gsize size;
      const char *text = vc_lines_at (lines, i, &size);
      g_autofree char *bare = vc_text_bare (text, size);
      if (*bare == '\0')
        continue;
      g_ptr_array_add (outline.texts, g_steal_pointer (&bare));
      g_array_append_val (outline.numbers, i);
    }
  return outline;
}

static void
outline_clear (Outline *outline)
{
  g_clear_pointer (&outline->texts, g_ptr_array_unref);
  g_clear_pointer (&outline->numbers, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Outline, outline_clear)

static gsize
number_at (const Outline *outline, gsize index)
{
  return g_array_index (outline->numbers, gsize, index);
}

/* The index in @outline of the first line that is at or after @line. */
static gsize
index_of (const Outline *outline, gsize line)
{
  gsize index = 0;
  while (index < outline->numbers->len && number_at (outline, index) < line)
    index++;
  return index;
}

/* A change of the step's that has lost its place. */
typedef struct
{
  const VcMergedFile *file;
  VcLineChange lines;
  const Outline *base;
  VcLineRange old; /* its old lines in @base */
} Stray;

typedef struct
{
  gsize at;           /* where the old lines start in an outline */
  gsize above, below; /* lines that match around them */
  gsize bytes;        /* of all that match; 0 if the place is no good */
} Fit;

static gboolean
same_line (const Outline *a, gsize i, const Outline *b, gsize j)
{
  return i < a->texts->len && j < b->texts->len
         && strcmp (a->texts->pdata[i], b->texts->pdata[j]) == 0;
}

static Fit
fit_at (const Stray *stray, const Outline *outline, gsize at)
{
  const Outline *base = stray->base;
  VcLineRange old = stray->old;
  gsize length = vc_range_length (old);
  Fit fit = { .at = at };
  for (gsize i = 0; i < length; i++)
    if (!same_line (base, old.start + i, outline, at + i))
      return fit;
  while (fit.above < MIN (VC_USUAL_CONTEXT, MIN (old.start, at))
         && same_line (base, old.start - fit.above - 1, outline, at - fit.above - 1))
    fit.above++;
  while (fit.below < VC_USUAL_CONTEXT
         && same_line (base, old.end + fit.below, outline, at + length + fit.below))
    fit.below++;

  gsize bytes = 0, context = 0;
  for (gsize i = old.start - fit.above; i < old.end + fit.below; i++)
    {
      const char *text = base->texts->pdata[i];
      bytes += strlen (text);
      context += (i < old.start || i >= old.end) && vc_text_has_words (text, strlen (text));
    }
  /* New lines have nothing but their neighbours to say where they go. */
  gboolean is_held = length > 0 || (fit.above > 0 && fit.below > 0);
  fit.bytes = is_held && context >= LEAST_CONTEXT && bytes >= LEAST_TELLING ? bytes : 0;
  return fit;
}

typedef struct
{
  Fit best;
  const char *path; /* that has it */
  guint count;      /* of the places that fit as well as @best or better */
} Found;

/* Looks at each place in @paths of @tree. With @improves, a better fit takes the place of `best`.
 */
static gboolean
search (const Stray *stray, VcTree *tree, const GPtrArray *paths, gboolean improves, Found *found,
        GError **error)
{
  for (guint i = 0; i < paths->len; i++)
    {
      g_autoptr (VcFile) file = NULL;
      if (!vc_tree_read (tree, paths->pdata[i], &file, error))
        return FALSE;
      g_auto (Outline) outline = outline_of (file);
      for (gsize at = 0; at <= outline.texts->len; at++)
        {
          Fit fit = fit_at (stray, &outline, at);
          if (improves && fit.bytes > found->best.bytes)
            *found = (Found){ fit, paths->pdata[i], 0 };
          found->count += fit.bytes > 0 && fit.bytes >= found->best.bytes;
        }
    }
  return TRUE;
}

/* Has upstream's file lost most of the lines around the change? Else they have not left it. */
static gboolean
has_left_its_file (const Stray *stray)
{
  g_auto (Outline) now = outline_of (stray->file->versions[VC_MERGE_UPSTREAM]);
  gsize lost = 0, all = 0;
  for (gsize i = stray->old.start - MIN (stray->old.start, VC_USUAL_CONTEXT);
       i < MIN (stray->old.end + VC_USUAL_CONTEXT, stray->base->texts->len); i++)
    {
      const char *text = stray->base->texts->pdata[i];
      if (!vc_text_has_words (text, strlen (text)))
        continue;
      all++;
      lost += !g_ptr_array_find_with_equal_func (now.texts, text, g_str_equal, NULL);
    }
  return 2 * lost >= all;
}

typedef struct
{
  VcTree *base, *tree;
  VcOverlay *result;
  VcMerge *notes; /* only its doubts are used */
  guint changes;
} Run;

/* The file's own paths, and if need be the others that could have taken in its code. */
static GPtrArray *
paths_to_search (const Run *run, const Stray *stray, GError **error)
{
  const VcMergedFile *file = stray->file;
  GPtrArray *paths = has_left_its_file (stray)
                         ? vc_files_related (run->base, run->tree, file->path, TRUE, error)
                         : g_ptr_array_new_with_free_func (g_free);
  if (paths == NULL)
    return NULL;
  g_ptr_array_add (paths, g_strdup (file->path));
  if (strcmp (file->source, file->path) != 0
      && !g_ptr_array_find_with_equal_func (paths, file->source, g_str_equal, NULL))
    g_ptr_array_add (paths, g_strdup (file->source));
  return paths;
}

/* The lines of a file with @outline that the change replaces, given where it fits. */
static VcLineRange
replaced_lines (const Stray *stray, const Outline *outline, Fit fit)
{
  gsize length = vc_range_length (stray->old);
  if (length > 0)
    return (VcLineRange){ number_at (outline, fit.at),
                          number_at (outline, fit.at + length - 1) + 1 };
  gsize above = number_at (outline, fit.at - 1) + 1;
  gsize blank = stray->lines.before.start - (number_at (stray->base, stray->old.start - 1) + 1);
  gsize line = MIN (above + blank, number_at (outline, fit.at));
  return (VcLineRange){ line, line };
}

static gboolean
make_change (Run *run, const Stray *stray, const Found *found, GError **error)
{
  g_autoptr (VcFile) file = NULL;
  if (!vc_tree_read (vc_overlay_tree (run->result), found->path, &file, error))
    return FALSE;
  g_auto (Outline) outline = outline_of (file);
  g_autoptr (VcLines) lines = vc_lines_new (file);
  g_autoptr (VcLines) base = vc_lines_new (stray->file->versions[VC_MERGE_BASE]);
  g_autoptr (VcLines) step = vc_lines_new (stray->file->versions[VC_MERGE_STEP]);
  VcLineRange range = replaced_lines (stray, &outline, found->best);
  g_autoptr (VcFile) ours = vc_file_new (
      VC_MODE_FILE, vc_lines_indented_like (step, stray->lines.after, base,
                                            number_at (stray->base, stray->old.start), lines,
                                            number_at (&outline, found->best.at)));
  g_autoptr (VcFile) fitting = vc_file_with_line_end (ours, vc_text_line_end (file->data));

  GString *text = g_string_new (NULL);
  gsize size;
  const char *data = vc_text_of (fitting->data, &size);
  vc_lines_append (lines, (VcLineRange){ 0, range.start }, text);
  g_string_append_len (text, data, (gssize) size);
  if (size > 0 && data[size - 1] != '\n' && range.end < vc_lines_count (lines))
    g_string_append (text, vc_text_line_end (file->data));
  vc_lines_append (lines, (VcLineRange){ range.end, vc_lines_count (lines) }, text);
  vc_merge_doubt (
      run->notes, found->path, (guint) range.start + 1, "upstream moved the code",
      g_strdup_printf ("the change to %s:%zu is made here, where it may need other names",
                       stray->file->source, stray->lines.before.start + 1));
  return vc_overlay_write (run->result, found->path, g_string_free_to_bytes (text), error);
}

/* Gives FALSE, with no error, if the change has no clear place. */
static gboolean
follow (Run *run, const Stray *stray, GError **error)
{
  g_autoptr (GPtrArray) paths
      = ++run->changes <= MOST_CHANGES ? paths_to_search (run, stray, error) : NULL;
  Found now = { 0 };
  if (paths == NULL || !search (stray, vc_overlay_tree (run->result), paths, TRUE, &now, error)
      || now.count != 1)
    return FALSE;
  Found before = { .best = now.best };
  return search (stray, run->base, paths, FALSE, &before, error) && before.count == 1
         && make_change (run, stray, &now, error);
}

static gboolean
is_in_conflict (const VcMergedFile *file, const VcLineChange *change)
{
  for (guint i = 0; file->regions != NULL && i < file->regions->len; i++)
    {
      const VcRegion *region = &g_array_index (file->regions, VcRegion, i);
      VcLineRange base = region->lines[VC_MERGE_BASE], step = region->lines[VC_MERGE_STEP];
      if (region->text == NULL && base.start <= change->before.start
          && change->before.end <= base.end && step.start <= change->after.start
          && change->after.end <= step.end)
        return TRUE;
    }
  return file->regions == NULL;
}

/* The step's VcLineChanges that conflict in @file. Those that touch are joined. */
static GArray *
changes_in_conflict (const VcMergedFile *file)
{
  g_autoptr (GArray) all
      = vc_lines_align (file->versions[VC_MERGE_BASE], file->versions[VC_MERGE_STEP]);
  GArray *changes = g_array_new (FALSE, FALSE, sizeof (VcLineChange));
  for (guint i = 0; i < all->len; i++)
    {
      const VcLineChange *change = &g_array_index (all, VcLineChange, i);
      VcLineChange *last
          = changes->len > 0 ? &g_array_index (changes, VcLineChange, changes->len - 1) : NULL;
      if (!is_in_conflict (file, change))
        continue;
      if (last != NULL && last->before.end == change->before.start)
        *last = (VcLineChange){ { last->before.start, change->before.end },
                                { last->after.start, change->after.end } };
      else
        g_array_append_vals (changes, change, 1);
    }
  return changes;
}

/* From the last to the first, so that the lines above each are still the base's. */
static gboolean
follow_in_file (Run *run, const VcMergedFile *file, GError **error)
{
  g_autoptr (GArray) changes = changes_in_conflict (file);
  g_auto (Outline) base = outline_of (file->versions[VC_MERGE_BASE]);
  for (guint i = changes->len; i-- > 0;)
    {
      VcLineChange lines = g_array_index (changes, VcLineChange, i);
      VcLineRange old
          = { index_of (&base, lines.before.start), index_of (&base, lines.before.end) };
      if (!follow (run, &(Stray){ file, lines, &base, old }, error))
        return FALSE;
    }
  return changes->len > 0;
}

/* Is it only the step's lines that conflict, in a file that upstream has changed or deleted? */
static gboolean
may_have_moved (const VcMergedFile *file)
{
  const VcFile *base = file->versions[VC_MERGE_BASE], *step = file->versions[VC_MERGE_STEP];
  if (base == NULL || step == NULL || base->mode != step->mode || !vc_file_has_lines (base)
      || !vc_file_has_lines (step))
    return FALSE;
  return file->regions != NULL ? vc_regions_conflict (file->regions) != NULL
                               : file->versions[VC_MERGE_UPSTREAM] == NULL;
}

/* Writes each file with upstream's lines at its conflicts, and then makes the changes. */
static gboolean
follow_all (Run *run, const GPtrArray *conflicts, GError **error)
{
  for (guint i = 0; i < conflicts->len; i++)
    {
      const VcMergedFile *file = conflicts->pdata[i];
      if (!may_have_moved (file)
          || (file->regions != NULL
              && !vc_overlay_write (run->result, file->path,
                                    vc_regions_join_settled (file->versions, file->regions),
                                    error)))
        return FALSE;
    }
  for (guint i = 0; i < conflicts->len; i++)
    if (!follow_in_file (run, conflicts->pdata[i], error))
      return FALSE;
  return TRUE;
}

gboolean
vc_merge_follow_moves (VcMerge *merge, VcTree *base, VcTree *tree, GError **error)
{
  g_autoptr (VcOverlay) result = vc_overlay_new (tree);
  g_autoptr (VcMerge) notes = vc_merge_new ();
  vc_overlay_take (result, merge->changes);
  Run run = { base, tree, result, notes, 0 };
  g_autoptr (GError) failure = NULL;
  if (merge->conflicts->len > 0 && follow_all (&run, merge->conflicts, &failure))
    {
      vc_merge_settle (merge, result);
      g_ptr_array_extend_and_steal (merge->doubts, notes->doubts);
      notes->doubts = g_ptr_array_new ();
    }
  /* Files that are not to be had leave the conflict as it is. */
  if (failure == NULL || failure->code == VC_ERROR_MISSING || failure->code == VC_ERROR_REFUSED)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}
