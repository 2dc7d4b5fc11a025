#include "jobs/check/verdict.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

static const char *const names[VC_VERDICT_COUNT + 1]
    = { "clean", "moved", "merges", "upstreamed", "partly-upstreamed", "blocked", "conflict" };

static const char *const meanings[VC_VERDICT_COUNT] = {
  "applies where it says",
  "applies at other lines, or with the fuzz that it allows",
  "needs a three-way merge or follows a rename, which `vendorctl rebase` does alone",
  "is no longer needed",
  "is partly there already",
  "needs the lines of an earlier step that failed",
  "does not apply, and needs a person",
};

const char *
vc_verdict_name (VcVerdict verdict)
{
  return names[verdict];
}

const char *
vc_verdict_meaning (VcVerdict verdict)
{
  return meanings[verdict];
}

gboolean
vc_verdict_in (VcVerdict verdict, VcVerdicts verdicts)
{
  return (verdicts >> verdict & 1) != 0;
}

gboolean
vc_verdict_applies (VcVerdict verdict)
{
  return verdict <= VC_VERDICT_MERGES;
}

static gboolean
add_verdict (const char *word, VcVerdicts *verdicts, GError **error)
{
  for (guint i = 0; i < VC_VERDICT_COUNT; i++)
    if (g_ascii_strcasecmp (word, names[i]) == 0)
      {
        *verdicts |= 1U << i;
        return TRUE;
      }
  if (g_ascii_strcasecmp (word, "none") == 0)
    return TRUE;
  g_autofree char *all = g_strjoinv (", ", (char **) names);
  vc_error_set (error, VC_ERROR_INVALID, "\"%s\" is no verdict", word);
  vc_error_hint (error, "choose from %s, or none", all);
  return FALSE;
}

gboolean
vc_verdicts_parse (char *const *lists, VcVerdicts *verdicts, GError **error)
{
  g_autofree char *joined = g_strjoinv (",", (char **) lists);
  g_auto (GStrv) words = g_strsplit (joined, ",", -1);
  *verdicts = 0;
  if (*words == NULL)
    return add_verdict ("", verdicts, error);
  for (char **word = words; *word != NULL; word++)
    if (!add_verdict (g_strstrip (*word), verdicts, error))
      return FALSE;
  return TRUE;
}

static void
citation_free (gpointer data)
{
  VcCitation *citation = data;
  g_free (citation->commit);
  g_free (citation->subject);
  g_free (citation);
}

void
vc_citations_add (GPtrArray *citations, const char *commit, const char *subject, VcVerdict verdict)
{
  VcCitation *citation = g_new (VcCitation, 1);
  *citation = (VcCitation){ g_strdup (commit), g_strdup (subject), verdict };
  g_ptr_array_add (citations, citation);
}

static void
clash_free (gpointer data)
{
  VcClash *clash = data;
  g_free (clash->path);
  g_strfreev (clash->base);
  g_strfreev (clash->step);
  g_strfreev (clash->upstream);
  g_free (clash);
}

VcStepResult *
vc_step_result_new (void)
{
  VcStepResult *result = g_new0 (VcStepResult, 1);
  result->files = g_ptr_array_new_with_free_func (g_free);
  result->clashes = g_ptr_array_new_with_free_func (clash_free);
  result->history = g_ptr_array_new_with_free_func (citation_free);
  result->needs = g_ptr_array_new_with_free_func (citation_free);
  return result;
}

void
vc_step_result_free (VcStepResult *result)
{
  g_free (result->source);
  g_free (result->dependency);
  g_free (result->against);
  g_free (result->step);
  g_free (result->options);
  g_free (result->file);
  g_free (result->message);
  g_ptr_array_unref (result->files);
  g_ptr_array_unref (result->clashes);
  g_ptr_array_unref (result->history);
  g_ptr_array_unref (result->needs);
  g_free (result);
}

guint
vc_results_count (const GPtrArray *results, VcVerdicts verdicts)
{
  guint count = 0;
  for (guint i = 0; i < results->len; i++)
    count += vc_verdict_in (((const VcStepResult *) results->pdata[i])->verdict, verdicts);
  return count;
}

void
vc_step_result_add_file (VcStepResult *result, const char *path)
{
  GPtrArray *files = result->files;
  if (files->len == 0 || strcmp (files->pdata[files->len - 1], path) != 0)
    g_ptr_array_add (files, g_strdup (path));
}

void
vc_step_result_add_clashes (VcStepResult *result, const VcConflict *conflict)
{
  if (conflict->line == 0)
    return;
  /* Each marker opens the section of the same index, and the last ends the clash. */
  static const char *const markers[] = { "<<<<<<< ", "||||||| ", "=======", ">>>>>>> " };
  g_autoptr (GStrvBuilder) lines = g_strv_builder_new ();
  GStrv sections[3] = { NULL };
  guint next = 0, line = 1;
  gsize size;
  const char *at = vc_text_of (conflict->marked->data, &size);
  for (const char *end = at + size, *stop; at < end; at = stop + 1)
    {
      stop = memchr (at, '\n', (gsize) (end - at));
      stop = stop != NULL ? stop : end;
      gboolean outside = next == 0 && *at != *markers[0];
      g_autofree char *text
          = outside ? NULL : g_strndup (at, (gsize) (stop - at - (stop > at && stop[-1] == '\r')));
      if (outside
          || (next == 2 ? strcmp (text, markers[2]) != 0 : !g_str_has_prefix (text, markers[next])))
        {
          if (next == 0)
            line++;
          else
            g_strv_builder_add (lines, text);
          continue;
        }
      if (next > 0)
        sections[next - 1] = g_strv_builder_end (lines);
      next = (next + 1) % G_N_ELEMENTS (markers);
      if (next != 0)
        continue;
      VcClash *clash = g_new (VcClash, 1);
      *clash = (VcClash){ g_strdup (conflict->path), line, g_steal_pointer (&sections[1]),
                          g_steal_pointer (&sections[2]), g_steal_pointer (&sections[0]) };
      g_ptr_array_add (result->clashes, clash);
      line += g_strv_length (clash->upstream);
    }
  g_strfreev (sections[0]);
  g_strfreev (sections[1]);
}
