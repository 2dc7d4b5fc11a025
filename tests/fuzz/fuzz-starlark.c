/* The parser, the evaluator and the Bazel finder. The input is up to six files with a NUL between
 * them. Whatever is found is then edited. */
#include "fuzz.h"

#include "deps/edit.h"
#include "starlark/syntax.h"

#include <string.h>

static void
check_spans (const VcExpr *node, VcSpan outer)
{
  g_assert_true (outer.start <= node->span.start && node->span.start <= node->span.end
                 && node->span.end <= outer.end);
  for (guint i = 0; i < node->count; i++)
    if (node->children[i] != NULL)
      check_spans (node->children[i], node->span);
}

static void
check_quoting (const char *text)
{
  char *quoted = vc_starlark_quote (text);
  g_autoptr (GBytes) bytes = g_bytes_new_take (quoted, strlen (quoted));
  g_autoptr (VcSyntax) syntax = vc_syntax_parse (bytes, "quoted", NULL);
  g_assert_cmpstr (syntax->root->children[0]->text, ==, text);
}

static void
edit (const VcDeclaration *declaration, VcTree *tree, gsize choice)
{
  g_autoptr (VcOverlay) overlay = vc_overlay_new (tree);
  g_autofree char *hash = g_strnfill (64, 'f');
  VcPin pin = { .urls = (char *[]){ "https://h/lib-2.zip", NULL },
                .sha256 = hash,
                .strip_prefix = "lib-2" };
  if (declaration->pin.kind == VC_PIN_GIT)
    pin = (VcPin){ .commit = hash };
  if (choice == 0)
    vc_bazel_editor.repin (declaration, &pin, NULL, overlay, NULL);
  else if (choice == 1)
    vc_bazel_editor.vendor (declaration, "v", overlay, NULL);
  else if (choice == 2 && declaration->patches->len > 0)
    vc_bazel_editor.drop_patch (declaration, declaration->patches->pdata[0], overlay, NULL);
  else
    vc_bazel_editor.add_patch (declaration, "a.bzl", overlay, NULL);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  static const char *const names[] = {
    "WORKSPACE", "a.bzl", "MODULE.bazel", "modules/m/1/MODULE.bazel", "modules/m/1/source.json",
    ".bazelrc"
  };
  g_autoptr (VcTree) empty = vc_empty_tree_new ();
  g_autoptr (VcOverlay) files = vc_overlay_new (empty);
  for (gsize i = 0, at = 0; i < G_N_ELEMENTS (names) && at < size; i++)
    {
      g_autofree char *text = g_strndup ((const char *) data + at, size - at);
      g_autoptr (GBytes) bytes = g_bytes_new (text, strlen (text));
      g_autoptr (VcSyntax) syntax = vc_syntax_parse (bytes, names[i], NULL);
      if (syntax != NULL)
        check_spans (syntax->root, (VcSpan){ 0, strlen (text) });
      check_quoting (text);
      vc_overlay_write (files, names[i], g_bytes_ref (bytes), NULL);
      at += strlen (text) + 1;
    }

  g_autoptr (VcDeps) deps = vc_deps_new ();
  VcDepsOptions options
      = { .registries = (char *[]){ "%workspace%/.", NULL }, .for_mirror = size % 8 == 0 };
  if (vc_deps_find_bazel (deps, vc_overlay_tree (files), &options, NULL)
      && deps->declarations->len > 0)
    edit (deps->declarations->pdata[size / 4 % deps->declarations->len], vc_overlay_tree (files),
          size % 4);
  return 0;
}
