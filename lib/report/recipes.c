#include "report/recipes.h"

#include "base/json.h"
#include "recipe/emit.h"
#include "report/verdicts.h"

#include <string.h>

static json_t *
recipe_json (const VcRecipe *recipe)
{
  json_t *sources = json_array ();
  for (guint i = 0; i < recipe->sources->len; i++)
    json_array_append_new (sources, vc_json_text (((VcSource *) recipe->sources->pdata[i])->name));
  return json_pack ("{so so so sb so}", "name", vc_json_text (recipe->name), "description",
                    vc_json_text (recipe->description), "path", vc_json_text (recipe->path),
                    "shipped", recipe->shipped, "sources", sources);
}

char *
vc_report_recipes (const GPtrArray *recipes, gboolean json)
{
  if (json)
    {
      g_autoptr (json_t) root = json_pack ("{s[]}", "recipes");
      for (guint i = 0; i < recipes->len; i++)
        json_array_append_new (json_object_get (root, "recipes"), recipe_json (recipes->pdata[i]));
      return vc_json_dump (root);
    }
  int width = 0;
  for (guint i = 0; i < recipes->len; i++)
    width = MAX (width, (int) strlen (((VcRecipe *) recipes->pdata[i])->name));
  GString *text = g_string_new (NULL);
  for (guint i = 0; i < recipes->len; i++)
    {
      const VcRecipe *recipe = recipes->pdata[i];
      g_autofree char *line = g_strdup_printf (
          "%-*s  %s", width, recipe->name, recipe->description != NULL ? recipe->description : "");
      for (char *at = line; *at != '\0'; at++)
        *at = g_ascii_iscntrl (*at) ? ' ' : *at;
      g_string_append_printf (text, "%s\n", g_strchomp (line));
    }
  return g_string_free (text, FALSE);
}

static json_t *
node_json (const VcNode *node)
{
  if (node->kind == VC_NODE_TEXT)
    return vc_json_text (node->text);
  json_t *object = json_object ();
  for (guint i = 0; i < vc_node_count (node); i++)
    json_object_set_new (object, vc_node_key (node, i)->text, node_json (vc_node_item (node, i)));
  return object;
}

char *
vc_report_addition (const VcRecipe *recipe, gboolean json)
{
  const VcSource *source = recipe->sources->pdata[recipe->sources->len - 1];
  if (json)
    {
      g_autoptr (json_t) root = json_pack ("{so so}", "recipe", vc_json_text (recipe->path), "name",
                                           vc_json_text (source->name));
      json_object_update_new (root, node_json (source->node));
      return vc_json_dump (root);
    }
  GString *text = g_string_new (NULL);
  g_autofree char *path = vc_shown_path (recipe->path);
  g_string_printf (text, "added %s to %s", source->name, path);
  vc_emit_block (text, &(VcYamlStyle){ "\n", "  ", FALSE }, source->node, "  ");
  return g_string_free (g_string_append_c (text, '\n'), FALSE);
}

/* The steps that @source has, as `check` counts them: one for each patch of a series. Those that
 * are only for other options count too. */
static guint
count_steps (const VcSource *source)
{
  guint count = vc_node_count (vc_node_get (source->node, "steps"));
  for (guint i = 0; i < source->steps->len; i++)
    {
      const VcRecipeStep *step = source->steps->pdata[i];
      count += step->series != NULL && !step->leads_series;
    }
  return count;
}

char *
vc_report_import (const VcRecipe *recipe, const GPtrArray *left_out, gboolean json)
{
  g_autoptr (json_t) root
      = json_pack ("{so s[] so}", "recipe", vc_json_text (recipe->path), "sources", "left_out",
                   vc_json_texts ((char **) left_out->pdata, left_out->len));
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *path = vc_shown_path (recipe->path);
  for (guint i = 0; i < recipe->sources->len; i++)
    {
      const VcSource *source = recipe->sources->pdata[i];
      guint steps = count_steps (source);
      json_array_append_new (json_object_get (root, "sources"),
                             json_pack ("{so so si}", "name", vc_json_text (source->name),
                                        "version", vc_json_text (source->pin.version), "steps",
                                        (int) steps));
      g_string_append_printf (text, "added %s to %s, with %u step%s\n", source->name, path, steps,
                              steps == 1 ? "" : "s");
    }
  return json ? vc_json_dump (root) : g_strdup (text->str);
}
