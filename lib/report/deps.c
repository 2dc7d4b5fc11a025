#include "report/deps.h"

#include "base/json.h"
#include "base/text.h"
#include "base/url.h"
#include "deps/upstream.h"
#include "report/causes.h"

#include <string.h>

enum
{
  COLUMNS = 6,
  GAP = 2,
  MIN_CELL = 12,
  MAX_SHOWN = 10, /* entries with one cause */
  SHOWN_DIGITS = 12,
};

static json_t *
location_json (const char *location)
{
  g_autofree char *shown = location != NULL ? vc_url_redact (location) : NULL;
  return vc_json_text (shown);
}

static json_t *
declaration_json (const VcDeclaration *declaration, const char *source)
{
  json_t *urls = json_array ();
  for (char **url = declaration->pin.urls; url != NULL && *url != NULL; url++)
    json_array_append_new (urls, location_json (*url));
  json_t *patches = json_array ();
  for (guint i = 0; i < declaration->patches->len; i++)
    json_array_append_new (
        patches, location_json (((VcCarriedPatch *) declaration->patches->pdata[i])->label));
  /* clang-format off */
  return json_pack ("{so so ss ss so so so so so so so so sb so si so so so}",
                    "name", vc_json_text (declaration->name),
                    "canonical_name", vc_json_text (declaration->canonical),
                    "system", vc_system_name (declaration->system),
                    "kind", vc_pin_kind_name (declaration->pin.kind),
                    "urls", urls,
                    "sha256", vc_json_text (declaration->pin.sha256),
                    "integrity", vc_json_text (declaration->pin.integrity),
                    "strip_prefix", vc_json_text (declaration->pin.strip_prefix),
                    "git", location_json (declaration->pin.git),
                    "commit", vc_json_text (declaration->pin.commit),
                    "ref", vc_json_text (declaration->pin.ref),
                    "patches", patches,
                    "patches_known", !declaration->unread,
                    "file", location_json (declaration->file),
                    "line", (int) declaration->line,
                    "rule", vc_json_text (declaration->rule),
                    "via", vc_json_text (declaration->via),
                    "source", vc_json_text (source));
  /* clang-format on */
}

static void
add_json (json_t *root, const VcDepsListing *listing)
{
  const VcDeps *deps = listing->deps;
  for (guint i = 0; i < deps->declarations->len; i++)
    json_array_append_new (json_object_get (root, "dependencies"),
                           declaration_json (deps->declarations->pdata[i], listing->source));
  for (guint i = 0; i < deps->unresolved->len; i++)
    {
      const VcUnresolved *entry = deps->unresolved->pdata[i];
      json_array_append_new (json_object_get (root, "unresolved"),
                             json_pack ("{ss so si so so so}", "cause", vc_cause_of (entry)->name,
                                        "file", location_json (entry->file), "line",
                                        (int) entry->line, "reason", vc_json_text (entry->reason),
                                        "via", vc_json_text (entry->via), "source",
                                        vc_json_text (listing->source)));
    }
  g_autoptr (GArray) pairs = vc_deps_disagreements (deps);
  for (guint i = 0; i < pairs->len; i++)
    {
      const VcDisagreement *pair = &g_array_index (pairs, VcDisagreement, i);
      json_array_append_new (json_object_get (root, "disagreements"),
                             json_pack ("{so so so}", "bazel", vc_json_text (pair->bazel->name),
                                        "cmake", vc_json_text (pair->cmake->name), "source",
                                        vc_json_text (listing->source)));
    }
}

static gboolean
is_commit (const char *ref)
{
  return ref != NULL && vc_text_is_hex (ref, 40);
}

/* Its tag or commit, or else its file's name. */
static char *
version_of (const VcDeclaration *declaration)
{
  g_auto (VcPin) pin = vc_declared_pin (declaration);
  if (pin.upstream_ref != NULL)
    return is_commit (pin.upstream_ref) ? g_strndup (pin.upstream_ref, SHOWN_DIGITS)
                                        : g_strdup (pin.upstream_ref);
  guint count = declaration->pin.urls != NULL ? g_strv_length (declaration->pin.urls) : 0;
  return count > 0 ? vc_url_file_name (declaration->pin.urls[count - 1]) : g_strdup ("-");
}

static char *
place_of (const char *via, const char *file, guint line)
{
  g_autofree char *shown = vc_url_redact (file);
  return g_strdup_printf ("%s%s%s:%u", via != NULL ? via : "", via != NULL ? " > " : "", shown,
                          line);
}

/* Build files are other people's, so their text must not steer a terminal. */
G_GNUC_PRINTF (2, 3)
static void
add_line (GString *text, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *line = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  for (char *at = line; *at != '\0'; at++)
    *at = g_ascii_iscntrl (*at) ? ' ' : *at;
  g_string_append_printf (text, "%s\n", g_strchomp (line));
}

static glong
width_of (const char *text)
{
  glong width = 0;
  for (; *text != '\0'; text = g_utf8_next_char (text))
    width += g_unichar_iswide (g_utf8_get_char (text)) ? 2 : 1;
  return width;
}

/* @text in at most @width columns. Both its ends tell most, so its middle goes. */
static char *
shorten (const char *text, glong width)
{
  char *shown = g_strdup (text);
  glong length = g_utf8_strlen (text, -1);
  for (glong kept = MIN (length, width - 2); width_of (shown) > width && kept >= 0; kept--)
    {
      g_autofree char *start = g_utf8_substring (text, 0, kept / 3);
      g_free (shown);
      shown = g_strconcat (start, "..", g_utf8_offset_to_pointer (text, length - kept + kept / 3),
                           NULL);
    }
  return shown;
}

static void
add_cells (GPtrArray *cells, const VcDeclaration *declaration)
{
  g_autoptr (GString) notes = g_string_new (vc_declared_looseness (declaration));
  const char *joint = notes->len > 0 ? ", " : "";
  guint patches = declaration->patches->len;
  if (patches > 0)
    g_string_append_printf (notes, "%s%u%s patch%s", joint, patches, declaration->unread ? "+" : "",
                            patches > 1 || declaration->unread ? "es" : "");
  else if (declaration->unread)
    g_string_append_printf (notes, "%s? patches", joint);
  char *row[COLUMNS] = {
    g_strdup (declaration->name),
    g_strdup (vc_system_name (declaration->system)),
    g_strdup (vc_pin_kind_name (declaration->pin.kind)),
    version_of (declaration),
    g_strdup (notes->str),
    place_of (declaration->via, declaration->file, declaration->line),
  };
  for (guint i = 0; i < COLUMNS; i++)
    {
      g_ptr_array_add (cells, g_utf8_make_valid (row[i], -1));
      g_free (row[i]);
    }
}

/* Narrows @widths, a column at a time, until a row fits in @limit. The column that loses is the one
 * in which the fewest cells would be cut. Names stay whole, since they are what a user types. If
 * the others are too narrow to read and a row is still too long, it gives FALSE. */
static gboolean
fit_columns (const GPtrArray *cells, glong *widths, glong limit)
{
  static const guint weights[COLUMNS] = { 0, 0, 0, 3, 0, 1 }; /* 0: never cut */
  glong total = -GAP;
  for (guint column = 0; column < COLUMNS; column++)
    {
      if (weights[column] > 0)
        widths[column] = MIN (widths[column], MAX (limit, 2 * (glong) MIN_CELL));
      total += widths[column] > 0 ? widths[column] + GAP : 0;
    }
  g_autofree glong *sizes = g_new (glong, cells->len);
  for (guint i = 0; i < cells->len; i++)
    sizes[i] = width_of (cells->pdata[i]);

  for (; total > limit; total--)
    {
      guint best = COLUMNS, least = G_MAXUINT;
      for (guint column = 0; column < COLUMNS; column++)
        {
          guint cost = 0;
          for (guint i = column; i < cells->len; i += COLUMNS)
            cost += sizes[i] >= widths[column] ? weights[column] : 0;
          if (cost > 0 && cost < least && widths[column] > MIN_CELL)
            {
              best = column;
              least = cost;
            }
        }
      if (best == COLUMNS)
        return FALSE;
      widths[best]--;
    }
  return TRUE;
}

/* Sets @widths for rows of at most @limit, or of any length for 0. Where cutting cells is not
 * enough, whole columns are left out, and get the width 0. */
static void
lay_out (const GPtrArray *cells, glong *widths, glong limit)
{
  static const guint expendable[] = { 2, 1, 5, 3 }; /* kind, system, place, version */
  glong whole[COLUMNS] = { 0 };
  for (guint i = 0; i < cells->len; i++)
    whole[i % COLUMNS] = MAX (whole[i % COLUMNS], width_of (cells->pdata[i]));
  for (gsize dropped = 0;; dropped++)
    {
      memcpy (widths, whole, sizeof whole);
      if (limit == 0 || fit_columns (cells, widths, limit) || dropped == G_N_ELEMENTS (expendable))
        return;
      whole[expendable[dropped]] = 0;
    }
}

static void
add_table (GString *text, const GPtrArray *declarations, guint limit)
{
  static const char *const heads[COLUMNS]
      = { "NAME", "SYSTEM", "KIND", "VERSION", "NOTES", "DECLARED AT" };
  g_autoptr (GPtrArray) cells = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < COLUMNS; i++)
    g_ptr_array_add (cells, g_strdup (heads[i]));
  for (guint i = 0; i < declarations->len; i++)
    add_cells (cells, declarations->pdata[i]);

  glong widths[COLUMNS];
  lay_out (cells, widths, limit);
  for (guint i = 0; i < cells->len; i += COLUMNS)
    {
      g_autoptr (GString) row = g_string_new (NULL);
      for (guint j = 0; j < COLUMNS; j++)
        {
          if (widths[j] == 0)
            continue;
          g_autofree char *cell = shorten (cells->pdata[i + j], widths[j]);
          g_string_append_printf (row, "%s%*s", cell, (int) (widths[j] - width_of (cell) + GAP),
                                  "");
        }
      add_line (text, "%s", row->str);
    }
}

/* Adds @words after @indent spaces, in lines of at most @limit columns where the words allow. */
static void
add_wrapped (GString *text, const char *words, int indent, guint limit)
{
  g_autofree char *valid = g_utf8_make_valid (words, -1);
  g_auto (GStrv) list = g_strsplit (valid, " ", -1);
  g_autoptr (GString) line = g_string_new (NULL);
  g_string_printf (line, "%*s%s", indent, "", list[0]);
  for (char **word = list + 1; *word != NULL; word++)
    if (limit == 0 || width_of (line->str) + 1 + width_of (*word) <= limit)
      g_string_append_printf (line, " %s", *word);
    else
      {
        add_line (text, "%s", line->str);
        g_string_printf (line, "%*s%s", indent + 4, "", *word);
      }
  add_line (text, "%s", line->str);
}

/* Gives FALSE, and says how many are left out, once @shown of @count entries are enough. */
static gboolean
has_room (GString *text, guint shown, guint count, const VcDepsStyle *style)
{
  if (style->verbose || count <= MAX_SHOWN + 1 || shown < MAX_SHOWN)
    return TRUE;
  add_line (text, "  and %u more, which --verbose shows", count - shown);
  return FALSE;
}

static void
add_loose (GString *text, const GPtrArray *declarations, const VcDepsStyle *style)
{
  g_autoptr (GPtrArray) loose = g_ptr_array_new ();
  for (guint i = 0; i < declarations->len; i++)
    if (vc_declared_looseness (declarations->pdata[i]) != NULL)
      g_ptr_array_add (loose, declarations->pdata[i]);
  if (loose->len > 0)
    g_string_append (text, "\nNot pinned, so the content can change unnoticed:\n");
  for (guint i = 0; i < loose->len && has_room (text, i, loose->len, style); i++)
    {
      const VcDeclaration *declaration = loose->pdata[i];
      const char *location = declaration->pin.urls != NULL && declaration->pin.urls[0] != NULL
                                 ? declaration->pin.urls[0]
                                 : declaration->pin.git;
      g_autofree char *shown = vc_url_redact (location != NULL ? location : "");
      g_autofree char *line = g_strdup_printf ("%s has %s: %s", declaration->name,
                                               vc_declared_looseness (declaration), shown);
      add_wrapped (text, line, 2, style->width);
    }
}

static void
add_cause (GString *text, const VcCauseText *cause, const GPtrArray *all, const VcDepsStyle *style)
{
  g_autoptr (GPtrArray) entries = g_ptr_array_new ();
  for (guint i = 0; i < all->len; i++)
    if (vc_cause_of (all->pdata[i]) == cause)
      g_ptr_array_add (entries, all->pdata[i]);
  if (entries->len == 0)
    return;
  g_autofree char *head = g_strdup_printf ("Unresolved: %s (%u)", cause->title, entries->len);
  g_string_append_c (text, '\n');
  add_wrapped (text, head, 0, style->width);
  for (guint i = 0; i < entries->len && has_room (text, i, entries->len, style); i++)
    {
      const VcUnresolved *entry = entries->pdata[i];
      g_autofree char *place = place_of (entry->via, entry->file, entry->line);
      g_autofree char *line = g_strdup_printf ("%s: %s", place, entry->reason);
      add_wrapped (text, line, 2, style->width);
    }
  g_autofree char *hint = g_strconcat ("hint: ", cause->hint, NULL);
  add_wrapped (text, hint, 0, style->width);
}

static void
add_disagreements (GString *text, const VcDeps *deps, guint limit)
{
  g_autoptr (GArray) pairs = vc_deps_disagreements (deps);
  if (pairs->len > 0)
    g_string_append (text, "\nThe Bazel and CMake pins disagree:\n");
  for (guint i = 0; i < pairs->len; i++)
    {
      const VcDisagreement *pair = &g_array_index (pairs, VcDisagreement, i);
      g_autofree char *bazel = version_of (pair->bazel);
      g_autofree char *cmake = version_of (pair->cmake);
      g_auto (VcPin) left = vc_declared_pin (pair->bazel);
      g_auto (VcPin) right = vc_declared_pin (pair->cmake);
      gboolean comparable = left.upstream_ref != NULL && right.upstream_ref != NULL
                                ? is_commit (left.upstream_ref) == is_commit (right.upstream_ref)
                                : pair->bazel->pin.kind == pair->cmake->pin.kind;
      g_autofree char *line = g_strdup_printf (
          "%s is %s in Bazel, %s is %s in CMake%s", pair->bazel->name, bazel, pair->cmake->name,
          cmake, comparable ? "" : " (unless both name the same files)");
      add_wrapped (text, line, 2, limit);
    }
}

static void
add_text (GString *text, const VcDepsListing *listing, const VcDepsStyle *style)
{
  const VcDeps *deps = listing->deps;
  if (listing->source != NULL)
    {
      g_string_append (text, text->len > 0 ? "\n" : "");
      add_line (text, "%s:", listing->source);
    }
  if (deps->declarations->len > 0)
    add_table (text, deps->declarations, style->width);
  add_loose (text, deps->declarations, style);
  add_disagreements (text, deps, style->width);
  for (const VcCauseText *cause = vc_causes; cause->name != NULL; cause++)
    add_cause (text, cause, deps->unresolved, style);
  guint count = deps->declarations->len;
  g_string_append_printf (text, "%s%u download%s, %u unresolved\n",
                          count + deps->unresolved->len > 0 ? "\n" : "", count,
                          count == 1 ? "" : "s", deps->unresolved->len);
}

char *
vc_report_deps (const VcDepsListing *listings, gsize count, const VcDepsStyle *style)
{
  if (style->json)
    {
      g_autoptr (json_t) root
          = json_pack ("{s[] s[] s[]}", "dependencies", "unresolved", "disagreements");
      for (gsize i = 0; i < count; i++)
        add_json (root, &listings[i]);
      return vc_json_dump (root);
    }
  GString *text = g_string_new (NULL);
  for (gsize i = 0; i < count; i++)
    add_text (text, &listings[i], style);
  return g_string_free (text, FALSE);
}
