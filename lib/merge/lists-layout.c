/* Writing items into a list, and taking them out. The language's editor does that for items of one
 * line. Comments, longer items and the terms of a sum are done here. */
#include "merge/lists-items.h"

#include <string.h>

static gsize
line_start (const VcListFile *file, gsize at)
{
  while (at > 0 && file->text[at - 1] != '\n')
    at--;
  return at;
}

static gsize
after_blanks (const VcListFile *file, gsize at)
{
  while (at < file->size && (file->text[at] == ' ' || file->text[at] == '\t'))
    at++;
  return at;
}

static gboolean
starts_line (const VcListFile *file, gsize at)
{
  return after_blanks (file, line_start (file, at)) == at;
}

/* Where the line end after @at starts, if only blanks and a comment lie between; else 0. */
static gsize
line_end (const VcListFile *file, gsize at)
{
  at = after_blanks (file, at);
  gsize end = at;
  while (end < file->size && file->text[end] != '\r' && file->text[end] != '\n')
    end++;
  return end < file->size && (end == at || file->text[at] == '#') ? end : 0;
}

static char *
indent_at (const VcListFile *file, gsize at)
{
  gsize start = line_start (file, at);
  return vc_list_file_text (file, (VcSpan){ start, after_blanks (file, start) });
}

static gboolean
has_note (const VcListItem *item)
{
  return item->note.start < item->note.end;
}

/* Has it a string of several lines, which cannot be indented anew? */
static gboolean
has_long_string (const VcListFile *file, const VcListItem *item)
{
  for (guint i = 0; item->items != NULL && i < item->items->len; i++)
    if (has_long_string (file, vc_list_at (item, i)))
      return TRUE;
  if (item->kind != VC_ITEM_VALUE)
    return FALSE;
  g_autofree char *text = vc_list_file_text (file, item->span);
  if (file->language == &vc_cmake_lists)
    return strchr (item->key, '\n') != NULL;
  return strchr (text, '\n') != NULL
         && (strstr (text, "\"\"\"") != NULL || strstr (text, "'''") != NULL
             || strchr (text, '\\') != NULL);
}

/* Appends the text of @item, as it reads when it starts on a line with @indent. */
static void
append_item (GString *out, const VcListFile *source, const VcListItem *item, const char *indent)
{
  g_autofree char *text = vc_list_file_text (source, item->span);
  g_autofree char *own = indent_at (source, item->span.start);
  g_autofree char *old = g_strconcat ("\n", own, NULL);
  g_autofree char *new = g_strconcat ("\n", indent, NULL);
  g_autoptr (GString) moved = g_string_new (text);
  g_string_replace (moved, "\r\n", "\n", 0);
  if (!has_long_string (source, item))
    g_string_replace (moved, old, new, 0);
  g_string_append (out, moved->str);
}

static void
put (VcEdits *edits, const VcListFile *file, gsize at, const char *text)
{
  g_autofree char *fitted = vc_text_for (file->bytes, at, text);
  vc_edits_replace (edits, (VcSpan){ at, at }, fitted);
}

static gboolean
has_comments (const VcListItem *list)
{
  for (guint i = 0; i < list->items->len; i++)
    if (vc_list_at (list, i)->kind == VC_ITEM_COMMENT || has_note (vc_list_at (list, i)))
      return TRUE;
  return FALSE;
}

static gboolean
insert_terms (VcEdits *edits, const VcListFile *file, const VcListItem *sum, guint index,
              const VcListFile *source, const GPtrArray *terms)
{
  gsize at = index > 0 ? vc_list_at (sum, index - 1)->span.end : vc_list_at (sum, 0)->span.start;
  g_autofree char *indent = indent_at (file, sum->span.start);
  g_autoptr (GString) text = g_string_new (NULL);
  for (guint i = 0; i < terms->len; i++)
    {
      const VcListItem *term = terms->pdata[i];
      if (term->kind == VC_ITEM_COMMENT || has_note (term))
        return FALSE;
      g_string_append (text, index > 0 ? " + " : "");
      append_item (text, source, term, indent);
      g_string_append (text, index > 0 ? "" : " + ");
    }
  put (edits, file, at, text->str);
  return !has_comments (sum);
}

/* That of the nearest item which starts a line, or else one level more than the list has. */
static char *
indent_for (const VcListFile *file, const VcListItem *list, guint index)
{
  for (guint i = index; i-- > 0;)
    if (starts_line (file, vc_list_at (list, i)->span.start))
      return indent_at (file, vc_list_at (list, i)->span.start);
  for (guint i = index; i < list->items->len; i++)
    if (starts_line (file, vc_list_at (list, i)->span.start))
      return indent_at (file, vc_list_at (list, i)->span.start);
  g_autofree char *outer = indent_at (file, list->open);
  return g_strconcat (outer, list->kind == VC_ITEM_COMMAS ? "    " : "  ", NULL);
}

/* The last item before @index that is no comment, or NULL. */
static const VcListItem *
item_before (const VcListItem *list, guint index)
{
  while (index-- > 0)
    if (vc_list_at (list, index)->kind != VC_ITEM_COMMENT)
      return vc_list_at (list, index);
  return NULL;
}

/* Gives each item a line of its own. What follows on the line of the one before moves down. */
static void
insert_lines (VcEdits *edits, const VcListFile *file, const VcListItem *list, guint index,
              const VcListFile *source, const GPtrArray *items)
{
  g_autofree char *indent = indent_for (file, list, index);
  g_autoptr (GString) text = g_string_new (NULL);
  const VcListItem *before = item_before (list, index);
  if (list->kind == VC_ITEM_COMMAS && before != NULL && before->end == before->span.end)
    put (edits, file, before->end, ",");
  for (guint i = 0; i < items->len; i++)
    {
      const VcListItem *item = items->pdata[i];
      g_string_append_printf (text, "\n%s", indent);
      append_item (text, source, item, indent);
      if (list->kind == VC_ITEM_COMMAS && item->kind != VC_ITEM_COMMENT)
        g_string_append_c (text, ',');
      g_autofree char *note = vc_list_file_text (source, item->note);
      if (has_note (item))
        g_string_append_printf (text, "%s%s", list->kind == VC_ITEM_COMMAS ? "  " : " ", note);
    }
  gsize at = index > 0 ? vc_list_at (list, index - 1)->end : list->open;
  if (line_end (file, at) != 0)
    {
      put (edits, file, line_end (file, at), text->str);
      return;
    }
  g_string_append_printf (text, "\n%s", indent);
  put (edits, file, at, text->str);
  vc_edits_replace (edits, (VcSpan){ at, after_blanks (file, at) }, "");
}

gboolean
vc_list_insert (VcEdits *edits, const VcListFile *file, const VcListItem *list, guint index,
                const VcListFile *source, const GPtrArray *items)
{
  if (list->kind == VC_ITEM_SUM)
    return insert_terms (edits, file, list, index, source, items);

  const VcListItem *next = NULL;
  for (guint i = list->items->len; i-- > index;)
    if (vc_list_at (list, i)->kind != VC_ITEM_COMMENT)
      next = vc_list_at (list, i);
  /* The editor puts items right after the one before, or right before the first. */
  gboolean is_simple
      = list->items->len == 0 || vc_list_at (list, MAX (index, 1) - 1)->kind != VC_ITEM_COMMENT;
  g_autoptr (GPtrArray) texts = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  for (guint i = 0; i < items->len; i++)
    {
      const VcListItem *item = items->pdata[i];
      char *text = vc_list_file_text (source, item->span);
      is_simple = is_simple && !has_note (item) && strpbrk (text, "#\n\t") == NULL;
      g_ptr_array_add (texts, text);
    }
  /* In a CMake list of one value to a line, a new first value gets a line too. */
  if (list->kind == VC_ITEM_WORDS && index == 0 && next != NULL
      && starts_line (file, next->span.start))
    is_simple = FALSE;
  if (is_simple)
    file->language->insert (edits, file, list, next, (const char **) texts->pdata);
  else
    insert_lines (edits, file, list, index, source, items);
  return TRUE;
}

static gboolean
remove_terms (VcEdits *edits, const VcListItem *sum, GPtrArray *terms)
{
  gboolean any_stays = FALSE;
  for (guint i = 0; i < sum->items->len; i++)
    {
      const VcListItem *term = vc_list_at (sum, i);
      if (!g_ptr_array_find (terms, term, NULL))
        any_stays = TRUE;
      else if (any_stays)
        vc_edits_replace (edits, (VcSpan){ vc_list_at (sum, i - 1)->span.end, term->span.end }, "");
      else if (i + 1 < sum->items->len)
        vc_edits_replace (edits, (VcSpan){ term->span.start, vc_list_at (sum, i + 1)->span.start },
                          "");
    }
  return any_stays && !has_comments (sum);
}

gboolean
vc_list_remove (VcEdits *edits, const VcListFile *file, const VcListItem *list,
                const GPtrArray *items)
{
  if (list->kind == VC_ITEM_SUM)
    return remove_terms (edits, list, (GPtrArray *) items);
  g_autoptr (GPtrArray) others = g_ptr_array_new ();
  for (guint i = 0; i < items->len; i++)
    {
      VcListItem *item = items->pdata[i];
      gsize end = line_end (file, item->end);
      if (end != 0 && starts_line (file, item->span.start))
        {
          end += file->text[end] == '\r' && end + 1 < file->size && file->text[end + 1] == '\n';
          vc_edits_replace (edits, (VcSpan){ line_start (file, item->span.start), end + 1 }, "");
        }
      else if (item->kind == VC_ITEM_COMMENT)
        vc_edits_replace (edits, item->span, "");
      else
        g_ptr_array_add (others, item);
    }
  if (others->len > 0)
    file->language->remove (edits, file, list, others);
  return TRUE;
}
