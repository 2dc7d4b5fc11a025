/* The `bazel` step: adds, removes and sets values of a target or a variable. */
#include "base/error.h"
#include "base/text.h"
#include "package/steps/kinds.h"
#include "starlark/edit-change.h"
#include "starlark/syntax.h"

#include <string.h>

/* Is @text a number in its usual form? 007 and 1_000 are not, and so stay text. */
static gboolean
is_integer (const char *text)
{
  gint64 number;
  char written[32];
  if (!g_ascii_string_to_signed (text, 10, -G_MAXINT64, G_MAXINT64, &number, NULL))
    return FALSE;
  g_snprintf (written, sizeof written, "%" G_GINT64_FORMAT, number);
  return strcmp (written, text) == 0;
}

static void
append_text (GString *literal, const char *text, gboolean plain)
{
  g_autofree char *quoted = vc_starlark_quote (text);
  if (plain && g_ascii_strcasecmp (text, "true") == 0)
    g_string_append (literal, "True");
  else if (plain && g_ascii_strcasecmp (text, "false") == 0)
    g_string_append (literal, "False");
  else
    g_string_append (literal, plain && is_integer (text) ? text : quoted);
}

static gboolean
append_literal (GString *literal, const VcNode *node, GError **error)
{
  if (node->kind == VC_NODE_TEXT)
    {
      if (node->plain && *node->text == '\0' && node->raw == NULL)
        {
          vc_node_fail (node, error, "a value is missing");
          vc_error_hint (error, "write \"\" for an empty text");
          return FALSE;
        }
      append_text (literal, node->text, node->plain);
      return TRUE;
    }
  gboolean map = node->kind == VC_NODE_MAP;
  g_string_append_c (literal, map ? '{' : '[');
  for (guint i = 0; i < vc_node_count (node); i++)
    {
      if (map)
        {
          append_text (literal, vc_node_key (node, i)->text, FALSE);
          g_string_append_c (literal, ':');
        }
      if (!append_literal (literal, vc_node_item (node, i), error))
        return FALSE;
      g_string_append_c (literal, ',');
    }
  g_string_append_c (literal, map ? '}' : ']');
  return TRUE;
}

static gboolean
check_attributes (const VcNode *node, const char *verb, GError **error)
{
  if (node->kind != VC_NODE_MAP)
    {
      if (strcmp (verb, "remove") == 0)
        return TRUE;
      vc_node_fail (node, error, "with `target`, `%s` names the attribute", verb);
      vc_error_hint (error, "write `%s: {deps: [a]}`", verb);
      return FALSE;
    }
  for (guint i = 0; i < vc_node_count (node); i++)
    if (!vc_starlark_is_name (vc_node_key (node, i)->text))
      return vc_node_fail (vc_node_key (node, i), error, "\"%s\" cannot be an attribute's name",
                           vc_node_key (node, i)->text);
  return TRUE;
}

/* Sets *@literal to the Starlark for the value of @verb, if @step has one. */
static gboolean
read_operand (const VcStep *step, const char *verb, char **literal, GError **error)
{
  const VcNode *node = vc_node_get (step->node, verb);
  if (node == NULL)
    return TRUE;
  if (vc_node_count (node) == 0 && (node->kind == VC_NODE_MAP || strcmp (verb, "set") != 0))
    return vc_node_fail (node, error, "`%s` is empty", verb);
  g_autoptr (GString) text = g_string_new (NULL);
  if ((vc_node_get (step->node, "target") != NULL && !check_attributes (node, verb, error))
      || !append_literal (text, node, error))
    return FALSE;
  *literal = g_string_free (g_steal_pointer (&text), FALSE);
  return TRUE;
}

static gboolean
run (const VcStep *step, VcOverlay *overlay, G_GNUC_UNUSED VcOutcome *outcome, GError **error)
{
  g_autofree char *remove = NULL;
  g_autofree char *set = NULL;
  g_autofree char *add = NULL;
  if (!read_operand (step, "remove", &remove, error) || !read_operand (step, "set", &set, error)
      || !read_operand (step, "add", &add, error))
    return FALSE;
  VcBazelChange change = {
    .target = vc_node_text (step->node, "target"),
    .variable = vc_node_text (step->node, "variable"),
    .branch = vc_node_text (step->node, "branch"),
    .remove = remove,
    .set = set,
    .add = add,
  };
  g_autoptr (GBytes) text = vc_edit_step_read (step, overlay, error);
  GBytes *changed = text != NULL ? vc_bazel_change (text, step->subject, &change, error) : NULL;
  return changed != NULL && vc_overlay_write (overlay, step->subject, changed, error);
}

/* Are the attributes that @step removes from written out in @file, with no variable or macro that
 * could hold a value? */
static gboolean
is_spelt_out (const VcStep *step, const VcFile *file)
{
  g_autofree char *remove = NULL;
  if (!read_operand (step, "remove", &remove, NULL))
    return FALSE;
  VcBazelChange change = { .target = vc_node_text (step->node, "target"),
                           .variable = vc_node_text (step->node, "variable"),
                           .remove = remove };
  return remove == NULL || vc_bazel_is_spelt_out (file->data, step->subject, &change);
}

/* Is what the step removes gone from @version of @file? It is if each value occurs no more often
 * there than in the step's result on the base. */
static gboolean
has_lost_values (const VcStep *step, const VcMergedFile *file, const VcFile *version)
{
  return vc_edit_step_texts_are_gone (vc_node_get (step->node, "remove"), version,
                                      file->versions[VC_MERGE_STEP]);
}

static gboolean
leaves_no_trace (const VcStep *step, const VcMergedFile *file)
{
  const VcFile *upstream = file->versions[VC_MERGE_UPSTREAM];
  return has_lost_values (step, file, upstream) && is_spelt_out (step, upstream);
}

static char *
find_doubt (const VcStep *step, const VcMergedFile *file, const VcChange *change)
{
  const char *branch = vc_node_text (step->node, "branch");
  if (branch != NULL && vc_text_gains_words (change->before->data, change->after->data, branch)
      && !vc_text_gains_words (file->versions[VC_MERGE_BASE]->data,
                               file->versions[VC_MERGE_STEP]->data, branch))
    return g_strdup_printf (
        "upstream has renamed or removed the branch %s, which it would make again", branch);
  if (has_lost_values (step, file, change->after) || is_spelt_out (step, change->after))
    return NULL;
  return g_strdup_printf (
      "%s has what the step removes in new places, and the target may get it from there",
      change->path);
}

const VcStepClass vc_bazel_step
    = { .run = run, .find_doubt = find_doubt, .leaves_no_trace = leaves_no_trace };
