#include "starlark/edit.h"

#include <string.h>

typedef struct
{
  const char *data;
  gsize size;
  GBytes *bytes;
} Text;

static Text
text_of (const VcSyntax *syntax)
{
  Text text = { .bytes = syntax->text };
  text.data = vc_text_of (syntax->text, &text.size);
  return text;
}

static gboolean
is_blank (char c)
{
  return c == ' ' || c == '\t';
}

static gsize
skip_blanks (const Text *text, gsize at)
{
  while (at < text->size && is_blank (text->data[at]))
    at++;
  return at;
}

static gsize
blanks_before (const Text *text, gsize at)
{
  while (at > 0 && is_blank (text->data[at - 1]))
    at--;
  return at;
}

static gboolean
begins_line (const Text *text, gsize at)
{
  at = blanks_before (text, at);
  return at == 0 || text->data[at - 1] == '\n';
}

static gboolean
holds (const Text *text, gsize start, gsize end, char c)
{
  return memchr (text->data + start, c, end - start) != NULL;
}

/* Where the next line starts, if only blanks and a comment follow @at on this one; else 0. */
static gsize
next_line (const Text *text, gsize at)
{
  at = skip_blanks (text, at);
  const char *end = memchr (text->data + at, '\n', text->size - at);
  return end != NULL && strchr ("#\r\n", text->data[at]) != NULL ? (gsize) (end - text->data) + 1
                                                                 : 0;
}

static gsize
line_start (const Text *text, gsize at)
{
  while (at > 0 && text->data[at - 1] != '\n')
    at--;
  return at;
}

/* The indentation of the line that holds @at. */
static char *
indent_at (const Text *text, gsize at)
{
  gsize start = line_start (text, at);
  return g_strndup (text->data + start, skip_blanks (text, start) - start);
}

/* One level of indentation, as the file's first stacked container shows it. */
static char *
indent_unit (const Text *text)
{
  for (gsize at = 1; at < text->size; at++)
    if (is_blank (text->data[at]) && text->data[at - 1] == '\n')
      {
        gsize before = at - 1 - (at > 1 && text->data[at - 2] == '\r');
        if (before > 0 && strchr ("([{", text->data[before - 1]) != NULL)
          {
            g_autofree char *outer = indent_at (text, before - 1);
            g_autofree char *inner = indent_at (text, at);
            /* The parameters of a def are indented twice. */
            gsize start = line_start (text, before - 1) + strlen (outer);
            gboolean is_def = before - start > 4 && memcmp (text->data + start, "def ", 4) == 0;
            if (!is_def && strlen (inner) > strlen (outer))
              return g_strdup (inner + strlen (outer));
          }
      }
  return g_strdup ("    ");
}

static void
put (VcEdits *edits, const Text *text, VcSpan span, const char *indent, const char *source)
{
  g_autofree char *unit = strchr (source, '\t') != NULL ? indent_unit (text) : NULL;
  const char *line_end = vc_text_line_end_at (text->bytes, span.start);
  g_autoptr (GString) out = g_string_new (NULL);
  for (; *source != '\0'; source++)
    if (*source == '\n')
      g_string_append (g_string_append (out, line_end), indent);
    else if (*source == '\t')
      g_string_append (out, unit);
    else
      g_string_append_c (out, *source);
  vc_edits_replace (edits, span, out->str);
}

static void
insert (VcEdits *edits, const Text *text, gsize at, const char *indent, const char *source)
{
  put (edits, text, (VcSpan){ at, at }, indent, source);
}

/* The start of the line end before @next, which starts a line. */
static gsize
end_of_previous_line (const Text *text, gsize next)
{
  return next - 1 - (next > 1 && text->data[next - 2] == '\r');
}

static guint
first_item (const VcExpr *container)
{
  return container->kind == VC_EXPR_CALL;
}

static gsize
item_end (const VcExpr *item)
{
  return item->comma != 0 ? item->comma + 1 : item->span.end;
}

/* Where the child at @index starts, or the closing bracket. */
static gsize
item_start (const VcExpr *container, guint index)
{
  return index < container->count ? container->children[index]->span.start
                                  : container->span.end - 1;
}

gboolean
vc_items_are_stacked (const VcSyntax *syntax, const VcExpr *container)
{
  Text text = text_of (syntax);
  gboolean closes_line = begins_line (&text, container->span.end - 1);
  if (container->count == first_item (container))
    return closes_line;
  gsize last = item_start (container, container->count - 1);
  return begins_line (&text, last) || (closes_line && holds (&text, container->open, last, '\n'));
}

static char *
indented (const char *source)
{
  g_autoptr (GString) out = g_string_new (source);
  g_string_replace (out, "\n", "\n\t", 0);
  return g_string_free (g_steal_pointer (&out), FALSE);
}

static void
fill_empty (VcEdits *edits, const Text *text, const VcExpr *container, gboolean stacked,
            const char *joined)
{
  gsize close = container->span.end - 1;
  g_autofree char *indent = indent_at (text, close);
  g_autofree char *lines = g_strconcat ("\n", joined, ",", NULL);
  g_autofree char *deeper = indented (lines);
  if (stacked)
    insert (edits, text, end_of_previous_line (text, line_start (text, close)), indent, deeper);
  else
    insert (edits, text, container->open + 1, indent, joined);
}

/* What stands between the items of a list on one line. */
static const char *
inline_separator (const VcExpr *container)
{
  guint first = first_item (container);
  gboolean tight = container->count > first + 1
                   && container->children[first]->comma + 1 == item_start (container, first + 1);
  return tight ? "," : ", ";
}

void
vc_items_insert (VcEdits *edits, const VcSyntax *syntax, const VcExpr *container, guint index,
                 const char *const *texts)
{
  if (texts[0] == NULL)
    return;
  Text text = text_of (syntax);
  gboolean stacked = vc_items_are_stacked (syntax, container);
  const char *separator = stacked ? ",\n" : inline_separator (container);
  g_autofree char *joined = g_strjoinv (separator, (char **) texts);
  if (container->count == first_item (container))
    {
      fill_empty (edits, &text, container, stacked, joined);
      return;
    }

  /* In a list that starts beside its bracket, only the later lines show the indentation. */
  gsize last = item_start (container, container->count - 1);
  g_autofree char *indent = indent_at (&text, last);
  if (index == first_item (container))
    {
      g_autofree char *source = g_strconcat (joined, separator, NULL);
      insert (edits, &text, item_start (container, index), indent, source);
      return;
    }

  const VcExpr *before = container->children[index - 1];
  gsize next = stacked ? next_line (&text, item_end (before)) : 0;
  g_autofree char *source = next != 0 ? g_strconcat ("\n", joined, before->comma ? "," : "", NULL)
                                      : g_strconcat (separator, joined, NULL);
  if (next != 0 && before->comma == 0)
    insert (edits, &text, before->span.end, indent, ",");
  insert (edits, &text, next != 0 ? end_of_previous_line (&text, next) : before->span.end, indent,
          source);
}

void
vc_items_append (VcEdits *edits, const VcSyntax *syntax, const VcExpr *container,
                 const char *const *texts)
{
  guint index = container->count;
  while (index > first_item (container) && container->children[index - 1]->kind == VC_EXPR_SPREAD)
    index--;
  vc_items_insert (edits, syntax, container, index, texts);
}

/* What goes with the children @first to @last, which share a line. @floor is where the removal
 * before this one ended. */
static VcSpan
removal (const Text *text, const VcExpr *container, guint first, guint last, gsize floor)
{
  gsize start = item_start (container, first);
  gsize end = item_end (container->children[last]);
  gsize next = item_start (container, last + 1);
  gsize previous = first > first_item (container) ? item_end (container->children[first - 1])
                                                  : container->open + 1;
  if (begins_line (text, start) && next_line (text, end) != 0)
    return (VcSpan){ blanks_before (text, start), next_line (text, end) };
  if (last + 1 < container->count && !holds (text, end, next, '\n'))
    return (VcSpan){ start, next };
  gboolean joins_up
      = begins_line (text, start) && floor < previous && !holds (text, previous, start, '#');
  return (VcSpan){ joins_up ? previous : MAX (floor, blanks_before (text, start)), end };
}

void
vc_items_remove (VcEdits *edits, const VcSyntax *syntax, const VcExpr *container,
                 const VcExpr *const *items)
{
  Text text = text_of (syntax);
  const VcExpr *const *children = container->children;
  const VcExpr *kept = NULL;
  gsize floor = 0;
  for (guint i = first_item (container); i < container->count; i++)
    {
      if (children[i] != *items)
        {
          kept = children[i];
          continue;
        }
      guint first = i;
      for (items++; i + 1 < container->count && children[i + 1] == *items
                    && !holds (&text, children[i]->span.end, children[i + 1]->span.start, '\n');
           items++)
        i++;
      VcSpan span = removal (&text, container, first, i, floor);
      vc_edits_replace (edits, span, "");
      floor = span.end;
    }
  /* A list that had no comma at its end does not gain one. */
  if (kept != NULL && kept->comma != 0 && children[container->count - 1]->comma == 0)
    vc_edits_replace (edits, (VcSpan){ kept->comma, kept->comma + 1 }, "");
}

void
vc_starlark_replace (VcEdits *edits, const VcSyntax *syntax, VcSpan span, const char *source)
{
  Text text = text_of (syntax);
  g_autofree char *indent = indent_at (&text, span.start);
  put (edits, &text, span, indent, source);
}

void
vc_starlark_wrap (VcEdits *edits, const VcSyntax *syntax, const VcExpr *value, const char *before,
                  const char *after)
{
  Text text = text_of (syntax);
  g_autofree char *indent = indent_at (&text, value->span.start);
  insert (edits, &text, value->span.start, indent, before);
  insert (edits, &text, value->span.end, indent, after);
}

void
vc_starlark_extend (VcEdits *edits, const VcSyntax *syntax, const VcExpr *value, const char *text)
{
  gboolean loose = value->kind == VC_EXPR_CONDITIONAL
                   || (value->kind == VC_EXPR_BINARY && value->op < VC_OP_PLUS);
  g_autofree char *sum = g_strconcat (loose ? ")" : "", " + ", text, NULL);
  vc_starlark_wrap (edits, syntax, value, loose ? "(" : "", sum);
}

char *
vc_starlark_join (const char *brackets, const char *const *texts, gboolean stacked)
{
  stacked = stacked && texts[0] != NULL;
  g_autofree char *joined = g_strjoinv (stacked ? ",\n" : ", ", (char **) texts);
  g_autofree char *deeper = indented (joined);
  return stacked ? g_strdup_printf ("%c\n\t%s,\n%c", brackets[0], deeper, brackets[1])
                 : g_strdup_printf ("%c%s%c", brackets[0], joined, brackets[1]);
}
