/* The CMake parser, the evaluator and the editors. A form feed parts the input into files. */
#include "fuzz.h"

#include "cmake/edit.h"
#include "deps/cmake/site.h"
#include "deps/edit.h"

#include <string.h>

/* Edits to a call must leave a file that parses, with the right number of arguments. */
static void
check_edits (GBytes *text)
{
  g_autoptr (VcCmakeFile) file = vc_cmake_parse (text, "f", NULL);
  for (guint i = 0; file != NULL && i < MIN (file->count, 4); i++)
    {
      const VcCmakeCall *call = &file->calls[i];
      g_autofree char *word = g_strndup (file->text, MIN (call->span.end, 40));
      g_autofree char *code = vc_cmake_quote (word, FALSE);
      g_autoptr (VcEdits) edits = vc_edits_new ();
      vc_cmake_insert (edits, file, call, call->count, (const char *[]){ code, NULL });
      g_autoptr (GBytes) edited = vc_edits_apply (edits, text, NULL);
      g_autoptr (VcCmakeFile) again = vc_cmake_parse (edited, "f", NULL);
      g_assert_true (again != NULL && again->calls[i].count == call->count + 1);
      g_autofree char *back
          = vc_cmake_argument_text (again, &again->calls[i].arguments[call->count]);
      g_assert_cmpstr (back, ==, word);
    }
}

static void
try_editor (const VcDeclaration *declaration, VcTree *tree)
{
  static char *urls[] = { (char *) "https://example.org/2.tgz", NULL };
  const VcPin pin
      = { .urls = urls,
          .sha256 = (char *) "abababababababababababababababababababababababababababababababab" };
  for (int action = 0; action < 4; action++)
    {
      g_autoptr (VcOverlay) trial = vc_overlay_new (tree);
      if (action == 0)
        vc_cmake_editor.add_patch (declaration, "p/a.patch", trial, NULL);
      else if (action == 1)
        vc_cmake_editor.repin (declaration, &pin, NULL, trial, NULL);
      else if (action == 2)
        vc_cmake_editor.vendor (declaration, "v", trial, NULL);
      else if (declaration->patches->len > 0)
        vc_cmake_editor.drop_patch (declaration, declaration->patches->pdata[0], trial, NULL);
    }
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  static const char *const paths[] = { "CMakeLists.txt", "a.cmake", "s/CMakeLists.txt" };
  g_autoptr (VcTree) empty = vc_empty_tree_new ();
  g_autoptr (VcOverlay) overlay = vc_overlay_new (empty);
  for (gsize i = 0, at = 0; i < G_N_ELEMENTS (paths) && at < size; i++)
    {
      const uint8_t *end = memchr (data + at, '\f', size - at);
      GBytes *text = g_bytes_new (data + at, end != NULL ? (gsize) (end - data) - at : size - at);
      at += g_bytes_get_size (text) + 1;
      check_edits (text);
      vc_overlay_write (overlay, paths[i], text, NULL);
    }
  g_autoptr (VcDeps) deps
      = vc_deps_find (vc_overlay_tree (overlay), &(VcDepsOptions){ .skip_bazel = TRUE }, NULL);
  /* An input that runs into the limit on steps would do so again for each edit. */
  if (deps->declarations->len > 0 && deps->unresolved->len == 0)
    try_editor (deps->declarations->pdata[0], vc_overlay_tree (overlay));
  return 0;
}
