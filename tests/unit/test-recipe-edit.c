#include "base/file.h"
#include "recipe/edit.h"

#include <string.h>

#define PIN                                                                                        \
  "archive: a.tgz, sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define BOM "\xef\xbb\xbf"

static void
assert_text (GBytes *bytes, const char *expected)
{
  gsize size;
  const char *data = vc_text_of (bytes, &size);
  g_autofree char *text = g_strndup (data, size);
  g_assert_cmpstr (text, ==, expected);
}

/* Sets @value (YAML; NULL removes) at the slash-separated @path. @after is NULL for a refusal. */
static void
check_set (const char *before, const char *path, const char *value, const char *after)
{
  g_autoptr (GBytes) text = g_bytes_new (before, strlen (before));
  g_autoptr (GBytes) written = g_bytes_new (value, value != NULL ? strlen (value) : 0);
  g_autoptr (VcNode) node = value != NULL ? vc_node_parse (written, "value", NULL) : NULL;
  g_autoptr (VcDocument) document = vc_document_new (text, "recipe", NULL);
  g_auto (GStrv) keys = g_strsplit (path, "/", -1);
  gboolean done = vc_document_set (document, (const char *const *) keys, node, NULL);
  if (done != (after != NULL))
    g_error ("setting %s in\n%s", path, before);
  if (done)
    assert_text (document->text, after);
}

static void
test_values_keep_their_quotes_and_comments (void)
{
  check_set ("é: é # 1\nv: 1.9  # 2\n", "v", "'1.10'", "é: é # 1\nv: 1.10  # 2\n");
  check_set ("v: 'a'\n", "v", "'b'", "v: 'b'\n");
  check_set ("v: \"a\"\n", "v", "b", "v: \"b\"\n");
  check_set ("v: a\n", "v", "'no'", "v: \"no\"\n");
  check_set ("v: # c\nw: 1\n", "v", "b", "v: b # c\nw: 1\n");
  check_set ("v: |\n  a\n\n# c\nw: 1\n", "v", "b", "v: b\n\n# c\nw: 1\n");
  check_set ("v: [a, b]\n", "v/1", "'c,d'", "v: [a, \"c,d\"]\n");
}

static void
test_appending_follows_the_layout (void)
{
  check_set ("s:\n- a: 1\n  # of a\n# of t\nt: 1\n", "s/-", "b: 2\nc: 3",
             "s:\n- a: 1\n  # of a\n- b: 2\n  c: 3\n# of t\nt: 1\n");
  check_set ("s:\n  - {a: 1}", "s/-", "b: 2", "s:\n  - {a: 1}\n  - {b: 2}");
  check_set ("s: [] # c\n", "s/-", "b: 2", "s: # c\n  - b: 2\n");
  check_set ("s:\nt: 1\n", "s/-", "b", "s:\n  - b\nt: 1\n");
  check_set ("s: a\n", "s/-", "b", "s:\n  - a\n  - b\n");
  check_set ("s: [a]\n", "s/-", "b: 2", "s: [a, {b: 2}]\n");
  check_set ("s: [\n  a, # c\n]\n", "s/-", "b", "s: [\n  a, # c\n  b,\n]\n");
  check_set (BOM "a: 1\r\n", "b/c/-", "d", BOM "a: 1\r\nb:\r\n  c:\r\n    - d\r\n");
}

static void
test_removing_takes_only_the_item (void)
{
  check_set ("s:\n  # 1\n  - a: 1\n    b: 2 # 2\n  # 3\n  - c\n", "s/0", NULL,
             "s:\n  # 1\n  # 3\n  - c\n");
  check_set ("s: # c\n- a\nt: 1\n", "s/0", NULL, "s: [] # c\nt: 1\n");
  check_set ("s:\n- a: 1\n  b: 2\n", "s/0/a", NULL, "s:\n- b: 2\n");
  check_set ("s: [a, b, c]\n", "s/0", NULL, "s: [b, c]\n");
  check_set ("s: [a, b, c]\n", "s/2", NULL, "s: [a, b]\n");
  check_set ("s: [a]\n", "s/0", NULL, "s: []\n");
}

static void
test_json_stays_json (void)
{
  check_set ("{\"s\": [1]}", "s/-", "a: b", "{\"s\": [1, {\"a\": \"b\"}]}");
  check_set ("{\n\t\"s\": []\n}", "s/-", "a", "{\n\t\"s\": [\n\t\t\"a\"\n\t]\n}");
  check_set ("{\n \"s\": 1\n}", "t/u", "true", "{\n \"s\": 1,\n \"t\": {\n  \"u\": true\n }\n}");
  check_set ("{\n \"s\": 1,\n \"t\": 2\n}", "t", NULL, "{\n \"s\": 1\n}");
}

static void
test_an_edit_never_reaches_through_an_anchor (void)
{
  check_set ("a: &x [1]\nb: *x\n", "b/-", "2", "a: &x [1]\nb: [1, 2]\n");
  check_set ("a: &x {k: 1}\nb:\n  <<: *x\n", "b/k", "2", "a: &x {k: 1}\nb:\n  <<: *x\n  k: 2\n");
  check_set ("a: &x [1]\nb: *x\n", "a/-", "2", NULL);
}

/* Replaces, removes and adds to every value below @node, each time in a new document. */
static void
edit_everywhere (GBytes *text, const VcNode *node, GPtrArray *keys)
{
  g_autoptr (VcNode) map = vc_node_new_map ("k", "v", "l", "w", NULL);
  const VcNode *values[] = { NULL, map, vc_node_item (map, 0) };
  for (guint i = 0; node->items != NULL && i <= node->items->len; i++)
    {
      gboolean is_new = i == node->items->len;
      g_autofree char *position = is_new ? g_strdup (VC_KEY_END) : g_strdup_printf ("%u", i);
      const char *name = is_new || node->keys == NULL ? "new" : vc_node_key (node, i)->text;
      g_ptr_array_add (keys, node->keys != NULL ? (char *) name : position);
      for (gsize j = 0; j < G_N_ELEMENTS (values); j++)
        {
          g_autoptr (VcDocument) document = vc_document_new (text, "recipe", NULL);
          g_autofree char *path = g_strjoinv ("/", (char **) keys->pdata);
          if (!vc_document_set (document, (const char *const *) keys->pdata, values[j], NULL))
            g_error ("value %zu at %s in\n%s", j, path, vc_text_of (text, NULL));
        }
      if (!is_new)
        edit_everywhere (text, vc_node_item (node, i), keys);
      g_ptr_array_remove_index (keys, keys->len - 1);
    }
}

static void
test_no_ordinary_place_is_refused (void)
{
  static const char *const texts[] = {
    "# é\na: 1 # c\nb:\n    c:\n    -   d: 'x' # c\n        e: [1, {f: 2}, []]\n\n    # c\n    - "
    "g\n"
    "    -\n      h: >-\n        one\n        two\n    i: {}\n    j:\nk: one\n  two\nl:\n  - m: "
    "|\n      n\n",
    "---\r\na:\r\n  b:\r\n    - c: d\r\n    - [e,\r\n       f] # c\r\nz:\r\n  y: x",
    "a: {b: [\n    1, # c\n    2\n  ], c: {d: e,}, \"f\": ''}\ng: [ ]\nh: [ # c\n]\n...\n",
    "{\n  \"a\": [\n    {\n      \"b\": 1\n    },\n    {\"c\":[]}\n  ],\n  \"d\": {}\n}\n",
  };
  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    {
      g_autoptr (GBytes) text = g_bytes_new_static (texts[i], strlen (texts[i]));
      g_autoptr (VcNode) root = vc_node_parse (text, "recipe", NULL);
      g_autoptr (GPtrArray) keys = g_ptr_array_new_null_terminated (0, NULL, TRUE);
      edit_everywhere (text, root, keys);
    }
}

static VcRecipe *
load (const char *folder, const char *name, const char *text)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_assert_true (vc_write_file (path, text, strlen (text), NULL));
  g_autoptr (GError) error = NULL;
  VcRecipe *recipe = vc_recipe_load (path, NULL, &error);
  g_assert_no_error (error);
  return recipe;
}

static const VcRecipeStep *
step_at (const VcRecipe *recipe, guint index)
{
  return ((const VcSource *) recipe->sources->pdata[0])->steps->pdata[index];
}

static void
test_text_stays_text (gconstpointer folder)
{
  static const char *const texts[]
      = { "a: b # c",    "\"'\\\n\t\r", "${version} $${os} ${other}", "null", "~", "- x", "]]>; {}",
          " é\xc2\x85 ", "*a" };
  g_autoptr (VcRecipe) recipe
      = load (folder, "text.yaml", "sources:\n  s: {" PIN ", version: 1}\n");
  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    {
      g_autoptr (VcRecipeEdit) edit = vc_recipe_edit_new (recipe, NULL, NULL);
      g_autoptr (VcNode) step = vc_node_new_map ("patch", "p", "name", texts[i], NULL);
      g_assert_true (vc_recipe_edit_append_step (edit, "s", NULL, step, NULL));
      g_autoptr (VcRecipe) result = vc_recipe_edit_load (edit, NULL);
      g_assert_cmpstr (step_at (result, 0)->name, ==, texts[i]);
    }
}

static void
test_inherited_steps_are_dropped_and_replaced (gconstpointer folder)
{
  g_autoptr (VcRecipe) base
      = load (folder, "base.yaml",
              "sources:\n  s: {" PIN
              ", license: MIT, steps: [{patch: a, why: w}, {patch: b}, {patch: c}]}\n");
  g_autoptr (VcRecipe) recipe
      = load (folder, "site.yaml",
              "extends: base\nsources:\n  s:\n    steps:\n      - patch: d\n"
              "      - backport: abcdef12 # c\n        paths: [x]\n");
  g_autofree char *file = g_build_filename (recipe->patch_dir, "new", NULL);
  g_autoptr (VcRecipeEdit) edit = vc_recipe_edit_new (recipe, NULL, NULL);
  g_assert_true (vc_recipe_edit_repoint_step (edit, "s", NULL, step_at (recipe, 0), file, 1, NULL));
  g_assert_true (vc_recipe_edit_remove_step (edit, "s", NULL, step_at (recipe, 1), NULL));
  g_assert_true (vc_recipe_edit_remove_step (edit, "s", NULL, step_at (recipe, 3), NULL));
  g_assert_true (vc_recipe_edit_repoint_step (edit, "s", NULL, step_at (recipe, 4), file, 0, NULL));
  g_autoptr (VcRecipe) result = vc_recipe_edit_load (edit, NULL);
  assert_text (
      result->text,
      "extends: base\nsources:\n  s:\n    steps:\n      - patch: new # c\n        strip: 0\n"
      "      - patch: new\n        why: w\n        replaces: a\n    drop:\n      - b\n");
  g_assert_cmpstr (step_at (result, 0)->subject, ==, file);
  g_assert_cmpstr (step_at (result, 1)->name, ==, step_at (base, 2)->name);

  g_assert_true (vc_recipe_edit_set (edit, VC_KEYS ("sources", "s", "license"), NULL, NULL));
  g_autoptr (VcRecipe) bare = vc_recipe_edit_load (edit, NULL);
  g_assert_null (((const VcSource *) bare->sources->pdata[0])->license);
}

static void
test_a_moved_copy_names_the_same_files (gconstpointer folder)
{
  g_autoptr (VcRecipe) base = load (folder, "old/base.yaml", "format: 1\n");
  g_autoptr (VcRecipe) recipe = load (folder, "old/r.yaml",
                                      "extends: base\nsources:\n  s: {" PIN
                                      ", upstream: {git: ../git}, steps: [{patch: a}]}\n");
  g_autofree char *copy = g_build_filename (folder, "new", "deep", "r.yaml", NULL);
  g_autoptr (VcRecipeEdit) edit = vc_recipe_edit_new (recipe, copy, NULL);
  g_autoptr (VcRecipe) result = vc_recipe_edit_load (edit, NULL);
  const VcSource *before = recipe->sources->pdata[0], *after = result->sources->pdata[0];
  g_assert_cmpstr (after->pin.urls[0], ==, before->pin.urls[0]);
  g_assert_cmpstr (after->pin.upstream_git, ==, before->pin.upstream_git);
  g_assert_cmpstr (step_at (result, 0)->subject, ==, step_at (recipe, 0)->subject);
  g_assert_cmpstr (result->files->pdata[1], ==, base->path);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_autofree char *folder = g_dir_make_tmp (NULL, NULL);
  g_test_add_func ("/edit/values", test_values_keep_their_quotes_and_comments);
  g_test_add_func ("/edit/appending", test_appending_follows_the_layout);
  g_test_add_func ("/edit/removing", test_removing_takes_only_the_item);
  g_test_add_func ("/edit/json", test_json_stays_json);
  g_test_add_func ("/edit/anchors", test_an_edit_never_reaches_through_an_anchor);
  g_test_add_func ("/edit/everywhere", test_no_ordinary_place_is_refused);
  g_test_add_data_func ("/edit/text", folder, test_text_stays_text);
  g_test_add_data_func ("/edit/inherited", folder, test_inherited_steps_are_dropped_and_replaced);
  g_test_add_data_func ("/edit/moved", folder, test_a_moved_copy_names_the_same_files);
  int status = g_test_run ();
  vc_remove_all (folder, NULL);
  return status;
}
