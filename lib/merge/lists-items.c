#include "merge/lists-items.h"

#include "base/path.h"

#include <string.h>

static const VcListLanguage *
language_of (const char *path)
{
  static const struct
  {
    const char *pattern;
    const VcListLanguage *language;
  } names[] = {
    { "CMakeLists.txt", &vc_cmake_lists }, { "*.cmake", &vc_cmake_lists },
    { "*.cmake.in", &vc_cmake_lists },     { "BUILD", &vc_starlark_lists },
    { "BUILD.*", &vc_starlark_lists },     { "*.BUILD", &vc_starlark_lists },
    { "WORKSPACE", &vc_starlark_lists },   { "WORKSPACE.bzlmod", &vc_starlark_lists },
    { "*.bazel", &vc_starlark_lists },     { "*.bzl", &vc_starlark_lists },
  };
  /* GN's files look like Bazel's, and are not. */
  for (gsize i = 0; i < G_N_ELEMENTS (names) && !g_str_has_suffix (path, ".gn"); i++)
    if (g_pattern_match_simple (names[i].pattern, vc_path_name (path)))
      return names[i].language;
  return NULL;
}

static void
free_item (gpointer data)
{
  VcListItem *item = data;
  g_free (item->key);
  g_free (item->detail);
  g_free (item->head);
  g_free (item->sorts_as);
  g_clear_pointer (&item->items, g_ptr_array_unref);
  g_free (item);
}

static VcListItem *
new_item (VcItemKind kind, char *key, VcSpan span)
{
  VcListItem *item = g_new (VcListItem, 1);
  *item = (VcListItem){ .kind = kind,
                        .key = key,
                        .hash = g_str_hash (key),
                        .span = span,
                        .open = span.start,
                        .end = span.end };
  if (kind != VC_ITEM_VALUE && kind != VC_ITEM_COMMENT)
    item->items = g_ptr_array_new_with_free_func (free_item);
  return item;
}

VcListItem *
vc_list_add (VcListItem *list, VcItemKind kind, char *key, VcSpan span)
{
  VcListItem *item = new_item (kind, key, span);
  g_ptr_array_add (list->items, item);
  return item;
}

char *
vc_list_file_text (const VcListFile *file, VcSpan span)
{
  return g_strndup (file->text + span.start, span.end - span.start);
}

/* @gap lies between two items, so any # in it starts a comment. */
static void
add_comments_in (const VcListFile *file, VcListItem *list, VcListItem *before, VcSpan gap)
{
  for (gsize at = gap.start; at < gap.end; at++)
    {
      if (file->text[at] == '\n')
        before = NULL;
      if (file->text[at] != '#')
        continue;
      VcSpan span = { at, at };
      while (span.end < gap.end && file->text[span.end] != '\r' && file->text[span.end] != '\n')
        span.end++;
      if (before != NULL)
        before->note = span;
      else
        vc_list_add (list, VC_ITEM_COMMENT, vc_list_file_text (file, span), span);
      at = span.end - 1;
    }
}

static void
add_comments (const VcListFile *file, VcListItem *list)
{
  gsize count;
  g_autofree gpointer *items = g_ptr_array_steal (list->items, &count);
  VcListItem *before = NULL;
  VcSpan gap = { list->open, list->open };
  for (gsize i = 0; i < count; i++)
    {
      VcListItem *item = items[i];
      add_comments_in (file, list, before, (VcSpan){ gap.start, item->span.start });
      g_ptr_array_add (list->items, item);
      before = item;
      gap.start = item->span.end;
    }
  add_comments_in (file, list, before, (VcSpan){ gap.start, list->span.end });
}

static void
mark_twins (const VcListItem *list)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < list->items->len; i++)
    {
      VcListItem *item = vc_list_at (list, i);
      VcListItem *twin = g_hash_table_lookup (seen, item->key);
      if (twin != NULL)
        twin->has_twin = item->has_twin = TRUE;
      g_hash_table_insert (seen, item->key, item);
    }
}

static void
complete (const VcListFile *file, VcListItem *list)
{
  if (list != file->root)
    add_comments (file, list);
  mark_twins (list);
  for (guint i = 0; i < list->items->len; i++)
    if (vc_list_at (list, i)->items != NULL)
      complete (file, vc_list_at (list, i));
}

VcListFile *
vc_list_file_read (const char *path, GBytes *bytes)
{
  const VcListLanguage *language = language_of (path);
  if (language == NULL)
    return NULL;
  g_autoptr (VcListFile) file = g_new (VcListFile, 1);
  *file = (VcListFile){ .language = language, .path = path, .bytes = g_bytes_ref (bytes) };
  file->text = vc_text_of (bytes, &file->size);
  file->root = new_item (VC_ITEM_WORDS, g_strdup (""), (VcSpan){ 0, file->size });
  if (memchr (file->text, '\0', file->size) != NULL || !language->read (file))
    return NULL;
  complete (file, file->root);
  return g_steal_pointer (&file);
}

void
vc_list_file_free (VcListFile *file)
{
  free_item (file->root);
  if (file->syntax != NULL)
    file->language->free_syntax (file->syntax);
  g_bytes_unref (file->bytes);
  g_free (file);
}

gboolean
vc_list_items_match (const VcListItem *a, const VcListItem *b)
{
  return a->hash == b->hash && a->kind == b->kind && strcmp (a->key, b->key) == 0
         && ((!a->has_twin && !b->has_twin) || g_strcmp0 (a->detail, b->detail) == 0);
}

guint
vc_list_find (const VcListItem *list, const VcListItem *item, guint *index)
{
  guint count = 0;
  for (guint i = 0; i < list->items->len; i++)
    if (vc_list_items_match (vc_list_at (list, i), item))
      {
        count++;
        if (index != NULL)
          *index = i;
      }
  return count;
}

gboolean
vc_option_takes (const char *option, const char *next)
{
  static const char *const options[] = {
    "-D",      "-F",        "-I",         "-L",       "-MF",        "-T",         "-U",
    "-arch",   "-e",        "-framework", "-gencode", "-idirafter", "-imacros",   "-include",
    "-iquote", "-isysroot", "-isystem",   "-l",       "-mllvm",     "-o",         "-rpath",
    "-s",      "-target",   "-u",         "-x",       "-z",         "-undefined", "-weak_framework",
    NULL
  };
  if (option[0] != '-' || strchr (option, '=') != NULL)
    return FALSE;
  if (g_str_has_prefix (option, "-X") || strcmp (option, "-mllvm") == 0)
    return TRUE;
  return next[0] != '-' && (option[1] == '-' || g_strv_contains (options, option));
}
