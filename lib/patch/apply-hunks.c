/* Puts one file's hunks in. */
#include "patch/locate.h"
#include "patch/run.h"

#include <string.h>

/* Later failures are only named, so that thousands of them cost little. */
#define MOST_EXPLAINED 20

typedef struct
{
  VcPatchRun *run;
  const VcFileDiff *file;
  const char *path;
  VcLocator locator;
  GString *out; /* NULL until a hunk fits */
  gsize copied; /* how much of the file has gone into it, or been removed */
} Splice;

static void
copy_up_to (Splice *splice, gsize offset)
{
  g_string_append_len (splice->out, splice->locator.haystack->text + splice->copied,
                       (gssize) (offset - splice->copied));
  splice->copied = offset;
}

/* Does the line at @place end in CRLF? At the end of the file, the line before it counts. -1 if
 * that line has no line end. */
static int
crlf_near (const VcHaystack *haystack, VcLinePlace place)
{
  const char *end = memchr (haystack->text + place.offset, '\n', haystack->size - place.offset);
  for (gsize i = place.offset; end == NULL && i-- > 0;)
    if (haystack->text[i] == '\n')
      end = haystack->text + i;
  return end == NULL ? -1 : end > haystack->text && end[-1] == '\r';
}

/* Do the hunk's lines have exactly the line ends of the file? If so, its added lines are used as
 * they are written. */
static gboolean
ends_agree (const Splice *splice, const VcHunk *hunk, const VcSpot *spot)
{
  const VcHaystack *haystack = splice->locator.haystack;
  VcLinePlace place = vc_haystack_seek (haystack, spot->change, spot->line);
  gint64 line = spot->line;
  gboolean compared = FALSE;
  for (guint i = 0; i < hunk->lines->len && place.offset < haystack->size; i++)
    {
      const VcHunkLine *wanted = &g_array_index (hunk->lines, VcHunkLine, i);
      if (!VC_LINE_IS_ON (wanted, splice->run->from) || line++ < 0)
        continue;
      VcHunkLine found = vc_haystack_read (haystack, &place);
      if (found.unended || wanted->unended)
        continue;
      if (vc_line_has_cr (&found) != vc_line_has_cr (wanted))
        return FALSE;
      compared = TRUE;
    }
  return compared;
}

static void
add_line (Splice *splice, const VcHunkLine *line, int crlf)
{
  GString *out = splice->out;
  const char *end = crlf > 0 ? "\r\n" : "\n";
  if (out->len > 0 && out->str[out->len - 1] != '\n')
    g_string_append (out, end);
  g_string_append_len (out, line->text, line->size - (crlf >= 0 && vc_line_has_cr (line)));
  if (!line->unended || splice->run->rules->normalises)
    g_string_append (out, end);
}

/* Context lines are copied from the file and not from the hunk, so that only the changed lines
 * change. */
static void
put_hunk (Splice *splice, const VcHunk *hunk, const VcSpot *spot)
{
  const VcHaystack *haystack = splice->locator.haystack;
  if (splice->out == NULL)
    splice->out = g_string_sized_new (haystack->size + 1024);
  VcLinePlace place = spot->change;
  gboolean normalises = splice->run->rules->normalises;
  gboolean adapts = !normalises && spot->loose && !ends_agree (splice, hunk, spot);
  int crlf = normalises ? FALSE : -1;

  for (guint i = spot->lead; i < hunk->lines->len - spot->trail; i++)
    {
      const VcHunkLine *line = &g_array_index (hunk->lines, VcHunkLine, i);
      /* Each run of changed lines takes the line end that the file has there. */
      if (adapts && line->sign != ' ' && (i == spot->lead || line[-1].sign == ' '))
        crlf = crlf_near (haystack, place);
      if (line->sign != ' ')
        copy_up_to (splice, place.offset);
      if (VC_LINE_IS_ON (line, splice->run->from))
        vc_haystack_read (haystack, &place);
      else
        add_line (splice, line, crlf);
      if (line->sign != ' ')
        splice->copied = place.offset;
    }
}

static void
refuse_hunk (Splice *splice, const VcHunk *hunk, guint number, const VcSpot *spot)
{
  VcPatchRun *run = splice->run;
  guint line = 0;
  g_autofree char *why = NULL;
  if (spot->kind == VC_SPOT_BOTH_WAYS)
    why = g_strdup_printf ("\n  it is ambiguous: it fits at %s:%" G_GINT64_FORMAT
                           ", but %s:%" G_GINT64_FORMAT " looks patched already"
                           "\n  correct its line numbers, or give it more context",
                           splice->path, MAX (spot->line, 0) + 1, splice->path,
                           MAX (spot->rival, 0) + 1);
  else if (spot->kind == VC_SPOT_AMBIGUOUS)
    {
      line = (guint) MAX (MIN (spot->line, spot->rival), 0) + 1;
      why = g_strdup_printf ("\n  it is ambiguous: lines %u and %" G_GINT64_FORMAT
                             " have an equal claim; give it more context",
                             line, MAX (spot->line, spot->rival) + 1);
    }
  else if (spot->kind == VC_SPOT_ELSEWHERE)
    why = g_strdup_printf ("\n  it is ambiguous: line %" G_GINT64_FORMAT " is nearest, but its "
                           "header names the function of line %" G_GINT64_FORMAT
                           "\n  correct its line numbers",
                           spot->line + 1, spot->rival + 1);
  else if (spot->kind == VC_SPOT_ENDLESS)
    why = g_strdup (
        "\n  it is ambiguous: it would fit again after it is applied; give it more context");
  else if (!run->undo && run->tally[VC_VERDICT_CONFLICT] < MOST_EXPLAINED)
    why = vc_locator_explain (&splice->locator, hunk, spot, splice->path, &line);
  vc_run_fail (run, splice->file, hunk, splice->path, "hunk %u does not fit %s%s", number,
               splice->path, why != NULL ? why : "");
}

/* Removed lines that turn up elsewhere may be look-alikes, so an undo may still put them back. */
static VcSpot
find_spot (const Splice *splice, const VcHunk *hunk)
{
  const VcLocator *locator = &splice->locator;
  VcSpot spot = vc_locator_find (locator, hunk);
  if (splice->run->undo && spot.doubtful && hunk->count[splice->run->from] == 0)
    {
      spot.change = vc_haystack_seek (locator->haystack, locator->floor, spot.expected);
      spot.line = spot.expected;
      if (spot.change.line == spot.line && spot.line >= locator->floor.line)
        spot.kind = VC_SPOT_DONE;
    }
  return spot;
}

static void
try_hunk (Splice *splice, const VcHunk *hunk, guint number)
{
  VcPatchRun *run = splice->run;
  VcSpot spot = find_spot (splice, hunk);
  if (!vc_spot_is_decided (&spot))
    {
      refuse_hunk (splice, hunk, number, &spot);
      return;
    }

  VcSide shown
      = spot.kind == VC_SPOT_DONE ? VC_OTHER_SIDE (splice->locator.from) : splice->locator.from;
  gboolean exact = spot.line == hunk->start[shown] && spot.fuzz == 0;
  VcVerdict fit = shown != run->from ? VC_VERDICT_UPSTREAMED
                  : exact            ? VC_VERDICT_CLEAN
                                     : VC_VERDICT_MOVED;
  vc_run_note (run, splice->file, hunk, splice->path, fit);
  if (spot.kind != VC_SPOT_EITHER)
    {
      run->tally[fit]++;
      run->doubtful += (guint) spot.doubtful;
      run->guessed += spot.doubtful && hunk->count[run->from] > 0;
      if (fit != VC_VERDICT_UPSTREAMED)
        put_hunk (splice, hunk, &spot);
    }
  vc_locator_pass (&splice->locator, hunk, &spot, shown);
}

static GBytes *
run_in_order (VcPatchRun *run, const VcFileDiff *file, const char *path, GBytes *data,
              const GArray *order)
{
  g_auto (VcHaystack) haystack = vc_haystack_of (data);
  haystack.hunks = file->hunks;
  VcSide unpatched = run->undo ? VC_OTHER_SIDE (run->from) : run->from;
  Splice splice = { run, file, path,
                    .locator = { &haystack, run->rules, unpatched, .fuzz = run->options->fuzz } };
  for (guint i = 0; i < order->len && !vc_run_is_over (run); i++)
    {
      guint index = g_array_index (order, guint, i);
      try_hunk (&splice, file->hunks->pdata[index], index + 1);
    }
  if (splice.out == NULL)
    return g_bytes_ref (data);
  copy_up_to (&splice, haystack.size);
  return g_string_free_to_bytes (splice.out);
}

static GBytes *
normalise (GBytes *data)
{
  VcHaystack haystack = vc_haystack_of (data);
  GString *out = g_string_sized_new (haystack.size + 1);
  for (VcLinePlace place = { 0, 0 }; place.offset < haystack.size;)
    {
      VcHunkLine line = vc_haystack_read (&haystack, &place);
      g_string_append_len (out, line.text, line.size - (guint) vc_line_has_cr (&line));
      g_string_append_c (out, '\n');
    }
  return g_string_free_to_bytes (out);
}

static int
compare_starts (gconstpointer a, gconstpointer b, gpointer data)
{
  const GPtrArray *hunks = data;
  guint left = ((const VcHunk *) hunks->pdata[*(const guint *) a])->start[VC_OLD];
  guint right = ((const VcHunk *) hunks->pdata[*(const guint *) b])->start[VC_OLD];
  return (left > right) - (left < right);
}

GBytes *
vc_run_hunks (VcPatchRun *run, const VcFileDiff *file, const char *path, GBytes *data)
{
  g_autoptr (GBytes) text = run->rules->normalises ? normalise (data) : g_bytes_ref (data);
  g_autoptr (GArray) order = g_array_sized_new (FALSE, FALSE, sizeof (guint), file->hunks->len);
  gboolean sorted = TRUE;
  for (guint i = 0; i < file->hunks->len; i++)
    {
      g_array_append_val (order, i);
      sorted &= i == 0 || compare_starts (&(guint){ i - 1 }, &i, file->hunks) <= 0;
    }

  /* In a patch edited by hand, either the order of the hunks or their numbers may be off. */
  VcPatchRun before = *run;
  guint noted = run->placements->len;
  GBytes *result = run_in_order (run, file, path, text, order);
  if (sorted || run->tally[VC_VERDICT_CONFLICT] == before.tally[VC_VERDICT_CONFLICT])
    return result;
  g_bytes_unref (result);
  *run = before;
  g_ptr_array_set_size (run->placements, (gint) noted);
  g_array_sort_with_data (order, compare_starts, file->hunks);
  return run_in_order (run, file, path, text, order);
}
