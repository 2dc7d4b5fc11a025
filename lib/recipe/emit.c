#include "recipe/emit.h"

#include <string.h>

static gboolean
is_printable (gunichar c)
{
  return g_unichar_isprint (c) && c != 0x2028 && c != 0x2029;
}

/* Would some YAML reader take this for a number, a boolean, a date or null? */
static gboolean
looks_typed (const char *text)
{
  static const char *const words[]
      = { "true", "false", "yes", "no", "on", "off", "null", "y", "n", ".inf", ".nan", NULL };
  g_autofree char *lower = g_ascii_strdown (text, -1);
  char *end;
  g_ascii_strtod (text, &end);
  return g_strv_contains (words, lower) || *end == '\0'
         || text[strspn (text, G_CSET_DIGITS "_:-")] == '\0';
}

static gboolean
is_json_word (const char *text)
{
  return strcmp (text, "true") == 0 || strcmp (text, "false") == 0 || strcmp (text, "null") == 0
         || (g_ascii_string_to_unsigned (text, 10, 0, G_MAXINT, NULL, NULL)
             && (*text != '0' || text[1] == '\0'));
}

static gboolean
may_be_plain (const char *text, gboolean in_flow)
{
  if (*text == '\0' || strchr ("-?:,[]{}#&*!|>'\"%@`~<= ", *text) != NULL
      || strchr (": ", text[strlen (text) - 1]) != NULL || strstr (text, ": ") != NULL
      || strstr (text, " #") != NULL || (in_flow && strpbrk (text, ",[]{}?:") != NULL))
    return FALSE;
  for (; *text != '\0'; text = g_utf8_next_char (text))
    if (!is_printable (g_utf8_get_char (text)))
      return FALSE;
  return TRUE;
}

static void
emit_text (GString *out, const VcYamlStyle *style, const VcNode *node, gboolean in_flow)
{
  /* Bytes that are not UTF-8 cannot be written; the caller's check then finds the difference. */
  g_autofree char *text = g_utf8_make_valid (node->text, -1);
  if (style->json ? node->plain && is_json_word (text)
                  : may_be_plain (text, in_flow) && (node->plain || !looks_typed (text)))
    {
      g_string_append (out, text);
      return;
    }
  g_string_append_c (out, '"');
  for (const char *at = text; *at != '\0'; at = g_utf8_next_char (at))
    {
      gunichar c = g_utf8_get_char (at);
      if (c == '"' || c == '\\' || c == '\n')
        g_string_append_printf (out, "\\%c", c == '\n' ? 'n' : *at);
      else if (is_printable (c) || c > 0xffff)
        g_string_append_unichar (out, c);
      else
        g_string_append_printf (out, "\\u%04x", c);
    }
  g_string_append_c (out, '"');
}

static const VcNode *
key_at (const VcNode *node, guint index)
{
  return node->kind == VC_NODE_MAP ? vc_node_key (node, index) : NULL;
}

static void
emit_key (GString *out, const VcYamlStyle *style, const VcNode *key, gboolean in_flow)
{
  VcNode quotable = *key;
  quotable.plain &= !style->json;
  emit_text (out, style, &quotable, in_flow);
  g_string_append_c (out, ':');
}

gboolean
vc_emit_is_inline (const VcNode *node)
{
  return node->kind == VC_NODE_TEXT || node->flow || node->items->len == 0;
}

void
vc_emit_inline (GString *out, const VcYamlStyle *style, const VcNode *node, gboolean in_flow,
                const char *indent)
{
  if (node->kind == VC_NODE_TEXT)
    {
      emit_text (out, style, node, in_flow);
      return;
    }
  g_autofree char *deeper = indent != NULL ? g_strconcat (indent, style->unit, NULL) : NULL;
  g_string_append_c (out, node->kind == VC_NODE_MAP ? '{' : '[');
  for (guint i = 0; i < node->items->len; i++)
    {
      g_string_append (out, i == 0 ? "" : indent != NULL ? "," : ", ");
      if (indent != NULL)
        g_string_append_printf (out, "%s%s", style->eol, deeper);
      vc_emit_flow_item (out, style, key_at (node, i), vc_node_item (node, i), deeper);
    }
  if (indent != NULL && node->items->len > 0)
    g_string_append_printf (out, "%s%s", style->eol, indent);
  g_string_append_c (out, node->kind == VC_NODE_MAP ? '}' : ']');
}

void
vc_emit_flow_item (GString *out, const VcYamlStyle *style, const VcNode *key, const VcNode *value,
                   const char *indent)
{
  if (key != NULL)
    {
      emit_key (out, style, key, TRUE);
      g_string_append_c (out, ' ');
    }
  vc_emit_inline (out, style, value, TRUE, indent);
}

static void
emit_items (GString *out, const VcYamlStyle *style, const VcNode *node, const char *indent,
            gboolean start_here)
{
  for (guint i = 0; i < node->items->len; i++)
    {
      if (i > 0 || !start_here)
        g_string_append_printf (out, "%s%s", style->eol, indent);
      vc_emit_block_item (out, style, key_at (node, i), vc_node_item (node, i), indent);
    }
}

void
vc_emit_block_item (GString *out, const VcYamlStyle *style, const VcNode *key, const VcNode *value,
                    const char *indent)
{
  if (key != NULL)
    emit_key (out, style, key, FALSE);
  else
    g_string_append_c (out, '-');
  if (key == NULL || vc_emit_is_inline (value))
    g_string_append_c (out, ' ');
  g_autofree char *deeper = g_strconcat (indent, key != NULL ? style->unit : "  ", NULL);
  if (vc_emit_is_inline (value))
    vc_emit_inline (out, style, value, FALSE, NULL);
  else
    emit_items (out, style, value, deeper, key == NULL);
}

void
vc_emit_block (GString *out, const VcYamlStyle *style, const VcNode *node, const char *indent)
{
  emit_items (out, style, node, indent, FALSE);
}
