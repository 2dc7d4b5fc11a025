#include "recipe/splice.h"

#include "base/order.h"

#include <string.h>

static char
at (const VcSplicer *splicer, gsize offset)
{
  return offset < splicer->size ? splicer->text[offset] : '\0';
}

static gboolean
is_break (char c)
{
  return c == '\n' || c == '\r' || c == '\0';
}

static gsize
line_start (const VcSplicer *splicer, gsize offset)
{
  while (offset > splicer->start && !is_break (at (splicer, offset - 1)))
    offset--;
  return offset;
}

/* Before the line's break. */
static gsize
line_end (const VcSplicer *splicer, gsize offset)
{
  while (!is_break (at (splicer, offset)))
    offset++;
  return offset;
}

static gsize
next_line (const VcSplicer *splicer, gsize offset)
{
  offset = line_end (splicer, offset);
  gboolean pair = at (splicer, offset) == '\r' && at (splicer, offset + 1) == '\n';
  return MIN (offset + 1 + pair, splicer->size);
}

static gsize
skip_blanks (const VcSplicer *splicer, gsize offset)
{
  while (at (splicer, offset) == ' ' || at (splicer, offset) == '\t')
    offset++;
  return offset;
}

static gboolean
ends_line (const VcSplicer *splicer, gsize offset)
{
  char next = at (splicer, skip_blanks (splicer, offset));
  return next == '#' || is_break (next);
}

static gboolean
starts_line (const VcSplicer *splicer, gsize offset)
{
  return skip_blanks (splicer, line_start (splicer, offset)) == offset;
}

/* Past blanks, line breaks and comments. */
static gsize
next_token (const VcSplicer *splicer, gsize offset)
{
  while (offset < splicer->size && ends_line (splicer, offset))
    offset = next_line (splicer, offset);
  return skip_blanks (splicer, offset);
}

/* Where @node starts after its anchor, if it has one. */
static gsize
body_start (const VcSplicer *splicer, const VcNode *node)
{
  gsize offset = node->span.start;
  if (at (splicer, offset) != '&')
    return offset;
  while (offset < node->span.end && !g_ascii_isspace (at (splicer, offset)))
    offset++;
  return MIN (next_token (splicer, offset), node->span.end);
}

/* Where an item starts: at its key, at its dash, or at itself. */
static gsize
item_start (const VcSplicer *splicer, const VcNode *parent, guint index)
{
  if (parent->kind == VC_NODE_MAP)
    return vc_node_key (parent, index)->span.start;
  if (parent->flow)
    return vc_node_item (parent, index)->span.start;
  return index == 0 ? body_start (splicer, parent)
                    : next_token (splicer, vc_node_item (parent, index - 1)->span.end);
}

static char *
column_of (const VcSplicer *splicer, gsize offset)
{
  return g_strnfill (offset - line_start (splicer, offset), ' ');
}

char *
vc_splice_indent (const VcSplicer *splicer, gsize offset)
{
  gsize start = line_start (splicer, offset);
  return g_strndup (splicer->text + start, skip_blanks (splicer, start) - start);
}

static void
put (const VcSplicer *splicer, gsize start, gsize end, const char *text)
{
  vc_edits_replace (splicer->edits, (VcSpan){ start, MAX (start, end) }, text);
}

static void
remove_lines (const VcSplicer *splicer, gsize first, gsize last)
{
  put (splicer, line_start (splicer, first), next_line (splicer, last), "");
}

static gboolean
spans_lines (const VcSplicer *splicer, const VcNode *node)
{
  return line_end (splicer, node->span.start) < node->span.end;
}

/* A text keeps the quotes of the one that it replaces, where it can. */
static void
replace_inline (const VcSplicer *splicer, const VcNode *parent, const VcNode *old,
                const VcNode *value)
{
  gsize start = body_start (splicer, old);
  char quote = at (splicer, start);
  g_autoptr (GString) out = g_string_new (start == old->span.end ? " " : "");
  VcYamlStyle style = splicer->style;
  VcNode styled = *value;
  style.json |= quote == '"' && value->kind == VC_NODE_TEXT;
  styled.plain |= old->plain && !style.json && g_ascii_isdigit (quote)
                  && value->kind == VC_NODE_TEXT && g_ascii_isdigit (*value->text);
  g_autofree char *indent
      = style.json && spans_lines (splicer, parent) ? vc_splice_indent (splicer, start) : NULL;
  vc_emit_inline (out, &style, &styled, parent->flow, indent);
  if (quote == '\'' && value->kind == VC_NODE_TEXT && !value->plain && !strpbrk (out->str, "\\'"))
    g_string_printf (out, "'%s'", value->text);
  put (splicer, start, old->span.end, out->str);
}

void
vc_splice_replace (const VcSplicer *splicer, const VcNode *parent, guint index, const VcNode *value)
{
  const VcNode *old = vc_node_item (parent, index);
  gboolean was_inline = old->alias || vc_emit_is_inline (old);
  if (parent->flow || parent->kind == VC_NODE_LIST || (was_inline && vc_emit_is_inline (value)))
    {
      replace_inline (splicer, parent, old, value);
      return;
    }
  /* The comment on the key's line stays there. */
  const VcNode *key = vc_node_key (parent, index);
  gsize after_colon = next_token (splicer, key->span.end) + 1;
  g_autoptr (GString) out = g_string_new (NULL);
  if (was_inline)
    put (splicer, after_colon, old->span.end, "");
  else
    remove_lines (splicer, body_start (splicer, old), old->span.end);
  if (vc_emit_is_inline (value))
    {
      vc_emit_inline (g_string_append_c (out, ' '), &splicer->style, value, FALSE, NULL);
      put (splicer, after_colon, after_colon, out->str);
      return;
    }
  g_autofree char *column = column_of (splicer, key->span.start);
  g_autofree char *indent = g_strconcat (column, splicer->style.unit, NULL);
  vc_emit_block (out, &splicer->style, value, indent);
  gsize end = line_end (splicer, was_inline ? old->span.end : after_colon);
  put (splicer, end, end, out->str);
}

static void
append_block (const VcSplicer *splicer, const VcNode *parent, const VcNode *key,
              const VcNode *value)
{
  g_autoptr (GString) out = g_string_new (NULL);
  if (parent->items->len == 0)
    {
      /* An empty map has brackets, unless it is a whole document with nothing in it. */
      g_string_append (out, starts_line (splicer, splicer->size) ? "" : splicer->style.eol);
      vc_emit_block_item (out, &splicer->style, key, value, "");
      put (splicer, splicer->size, splicer->size, g_string_append (out, splicer->style.eol)->str);
      return;
    }
  g_autofree char *indent = column_of (splicer, body_start (splicer, parent));
  /* Comments that are indented further belong to the last item. */
  gsize end = line_end (splicer, parent->span.end);
  for (gsize line, mark; line = next_line (splicer, end), mark = skip_blanks (splicer, line),
                         at (splicer, mark) == '#' && mark - line > strlen (indent);)
    end = line_end (splicer, mark);

  VcNode styled = *value;
  styled.flow |= key == NULL && vc_node_item (parent, parent->items->len - 1)->flow;
  g_string_printf (out, "%s%s", splicer->style.eol, indent);
  vc_emit_block_item (out, &splicer->style, key, &styled, indent);
  put (splicer, end, end, out->str);
}

/* The position of the last item before @index that is written in @parent itself, or -1. */
static int
own_before (const VcNode *parent, guint index)
{
  while (index > 0 && parent->kind == VC_NODE_MAP && vc_node_key (parent, index - 1)->borrowed)
    index--;
  return (int) index - 1;
}

static void
append_flow (const VcSplicer *splicer, const VcNode *parent, const VcNode *key, const VcNode *value)
{
  g_autoptr (GString) out = g_string_new (NULL);
  int last = own_before (parent, parent->items->len);
  if (last < 0)
    {
      gsize inside = body_start (splicer, parent) + 1;
      vc_emit_flow_item (out, &splicer->style, key, value, NULL);
      put (splicer, inside, inside, g_string_append (out, parent->items->len > 0 ? ", " : "")->str);
      return;
    }
  gsize start = item_start (splicer, parent, (guint) last);
  const VcNode *item = vc_node_item (parent, (guint) last);
  gsize end = item->span.end;
  if (!starts_line (splicer, start))
    {
      vc_emit_flow_item (g_string_append (out, ", "), &splicer->style, key, value, NULL);
      put (splicer, end, end, out->str);
      return;
    }
  gsize comma = next_token (splicer, end);
  gboolean trailing = at (splicer, comma) == ',';
  if (trailing)
    end = comma + 1;
  else
    put (splicer, end, end, ",");
  g_autofree char *indent = vc_splice_indent (splicer, start);
  g_string_printf (out, "%s%s", splicer->style.eol, indent);
  gboolean spread = key != NULL || spans_lines (splicer, item);
  vc_emit_flow_item (out, &splicer->style, key, value, spread ? indent : NULL);
  end = ends_line (splicer, end) ? line_end (splicer, end) : end;
  put (splicer, end, end, g_string_append (out, trailing ? "," : "")->str);
}

void
vc_splice_append (const VcSplicer *splicer, const VcNode *parent, const VcNode *key,
                  const VcNode *value)
{
  (parent->flow ? append_flow : append_block) (splicer, parent, key, value);
}

void
vc_splice_remove (const VcSplicer *splicer, const VcNode *parent, guint index)
{
  gsize start = item_start (splicer, parent, index);
  gsize end = vc_node_item (parent, index)->span.end;
  gsize next = next_token (splicer, end);
  int before = own_before (parent, index);
  if (parent->flow && at (splicer, next) == ',')
    end = skip_blanks (splicer, next + 1);
  else if (parent->flow && before >= 0)
    {
      /* JSON allows no comma after the last item. */
      gsize comma = next_token (splicer, vc_node_item (parent, (guint) before)->span.end);
      if (skip_blanks (splicer, comma + 1) == start)
        start = comma;
      else
        put (splicer, comma, comma + 1, "");
    }

  if (starts_line (splicer, start) && ends_line (splicer, end))
    remove_lines (splicer, start, end);
  else
    put (splicer, start, parent->flow ? end : next, "");
}

/* The lines of an item of a block list, without the last one's break. The comments above it are its
 * own, and so are those below it that are indented further. None starts before @floor. */
static VcSpan
item_lines (const VcSplicer *splicer, const VcNode *parent, guint index, gsize floor)
{
  gsize dash = item_start (splicer, parent, index);
  gsize start = line_start (splicer, dash), column = dash - start;
  while (start > floor)
    {
      gsize pair = start > 1 && at (splicer, start - 2) == '\r' && at (splicer, start - 1) == '\n';
      gsize above = line_start (splicer, start - 1 - pair);
      if (above < floor || at (splicer, skip_blanks (splicer, above)) != '#')
        break;
      start = above;
    }
  gsize end = line_end (splicer, vc_node_item (parent, index)->span.end);
  for (;;)
    {
      gsize line = next_line (splicer, end), mark = skip_blanks (splicer, line);
      if (at (splicer, mark) != '#' || mark - line <= column)
        return (VcSpan){ start, end };
      end = line_end (splicer, mark);
    }
}

void
vc_splice_reorder (const VcSplicer *splicer, const VcNode *parent, const GArray *order)
{
  g_autoptr (GArray) spans = g_array_new (FALSE, FALSE, sizeof (VcSpan));
  VcSpan span = { splicer->start, splicer->start };
  for (guint i = 0; i < parent->items->len; i++)
    {
      span = parent->flow ? vc_node_item (parent, i)->span
                          : item_lines (splicer, parent, i, span.end);
      g_array_append_val (spans, span);
    }
  vc_order_spans (splicer->text, spans, order, splicer->edits);
}
