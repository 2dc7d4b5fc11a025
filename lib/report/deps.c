#include "report/deps.h"

#include "base/json.h"
#include "base/text.h"
#include "base/url.h"
#include "deps/upstream.h"

#include <string.h>

enum
{
  COLUMNS = 6,
  MAX_PADDED_WIDTH = 28, /* one long cell must not push a whole column aside */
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
  return json_pack ("{so so ss ss so so so so so so so so so si so so so}",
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
      json_array_append_new (
          json_object_get (root, "unresolved"),
          json_pack ("{so si so so so}", "file", location_json (entry->file), "line",
                     (int) entry->line, "reason", vc_json_text (entry->reason), "via",
                     vc_json_text (entry->via), "source", vc_json_text (listing->source)));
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

static void
add_cells (GPtrArray *cells, const VcDeclaration *declaration)
{
  g_autoptr (GString) notes = g_string_new (vc_declared_looseness (declaration));
  guint patches = declaration->patches->len;
  if (patches > 0)
    g_string_append_printf (notes, "%s%u patch%s", notes->len > 0 ? ", " : "", patches,
                            patches > 1 ? "es" : "");
  char *row[COLUMNS] = {
    g_strdup (declaration->name),
    g_strdup (vc_system_name (declaration->system)),
    g_strdup (vc_pin_kind_name (declaration->pin.kind)),
    version_of (declaration),
    g_strdup (notes->str),
    place_of (declaration->via, declaration->file, declaration->line),
  };
  for (guint i = 0; i < COLUMNS; i++)
    g_ptr_array_add (cells, row[i]);
}

static void
add_table (GString *text, const GPtrArray *declarations)
{
  static const char *const heads[COLUMNS]
      = { "NAME", "SYSTEM", "KIND", "VERSION", "NOTES", "DECLARED AT" };
  g_autoptr (GPtrArray) cells = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < COLUMNS; i++)
    g_ptr_array_add (cells, g_strdup (heads[i]));
  for (guint i = 0; i < declarations->len; i++)
    add_cells (cells, declarations->pdata[i]);

  int widths[COLUMNS] = { 0 };
  for (guint i = 0; i < cells->len; i++)
    if (strlen (cells->pdata[i]) <= MAX_PADDED_WIDTH)
      widths[i % COLUMNS] = MAX (widths[i % COLUMNS], (int) strlen (cells->pdata[i]));
  for (guint i = 0; i < cells->len; i += COLUMNS)
    {
      g_autoptr (GString) row = g_string_new (NULL);
      for (guint j = 0; j < COLUMNS; j++)
        g_string_append_printf (row, "%-*s  ", widths[j], (char *) cells->pdata[i + j]);
      add_line (text, "%s", row->str);
    }
}

static void
add_loose (GString *text, const GPtrArray *declarations)
{
  gsize start = text->len;
  for (guint i = 0; i < declarations->len; i++)
    {
      const VcDeclaration *declaration = declarations->pdata[i];
      if (vc_declared_looseness (declaration) == NULL)
        continue;
      if (text->len == start)
        g_string_append (text, "\nNot pinned, so the content can change unnoticed:\n");
      const char *location = declaration->pin.urls != NULL && declaration->pin.urls[0] != NULL
                                 ? declaration->pin.urls[0]
                                 : declaration->pin.git;
      g_autofree char *shown = vc_url_redact (location != NULL ? location : "");
      add_line (text, "  %s has %s: %s", declaration->name, vc_declared_looseness (declaration),
                shown);
    }
}

static void
add_disagreements (GString *text, const VcDeps *deps)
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
      add_line (text, "  %s is %s in Bazel, %s is %s in CMake%s", pair->bazel->name, bazel,
                pair->cmake->name, cmake, comparable ? "" : " (unless both name the same files)");
    }
}

static void
add_text (GString *text, const VcDepsListing *listing)
{
  const VcDeps *deps = listing->deps;
  if (listing->source != NULL)
    {
      g_string_append (text, text->len > 0 ? "\n" : "");
      add_line (text, "%s:", listing->source);
    }
  if (deps->declarations->len > 0)
    add_table (text, deps->declarations);
  add_loose (text, deps->declarations);
  add_disagreements (text, deps);
  if (deps->unresolved->len > 0)
    g_string_append (text, "\nCould not be worked out:\n");
  for (guint i = 0; i < deps->unresolved->len; i++)
    {
      const VcUnresolved *entry = deps->unresolved->pdata[i];
      g_autofree char *place = place_of (entry->via, entry->file, entry->line);
      add_line (text, "  %s: %s", place, entry->reason);
    }
  guint count = deps->declarations->len;
  g_string_append_printf (text, "%s%u download%s, %u unresolved\n",
                          count + deps->unresolved->len > 0 ? "\n" : "", count,
                          count == 1 ? "" : "s", deps->unresolved->len);
}

char *
vc_report_deps (const VcDepsListing *listings, gsize count, gboolean json)
{
  if (json)
    {
      g_autoptr (json_t) root
          = json_pack ("{s[] s[] s[]}", "dependencies", "unresolved", "disagreements");
      for (gsize i = 0; i < count; i++)
        add_json (root, &listings[i]);
      return vc_json_dump (root);
    }
  GString *text = g_string_new (NULL);
  for (gsize i = 0; i < count; i++)
    add_text (text, &listings[i]);
  return g_string_free (text, FALSE);
}
