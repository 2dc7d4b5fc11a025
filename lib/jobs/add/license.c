#include "jobs/add/license.h"

#include "base/path.h"
#include "base/text.h"
#include "jobs/add/license-gnu.h"

#include <string.h>

enum
{
  MAX_READ = 16 * 1024,
  MAX_PREAMBLE = 800,  /* letters; a licence further down is likely that of some part */
  MAX_NOTICE = 4096,   /* bytes at the start of a source file */
  MAX_SOURCES = 20000, /* an archive keeps all that are read in memory */
};

/* Phrases are in lower case with only their letters and digits. Of two rows with the same start,
 * the narrower comes first. */
typedef struct
{
  const char *id;
  const char *start;
  const char *also; /* or NULL */
} License;

#define BSD "redistributionanduseinsourceandbinaryforms"
#define MIT "permissionisherebygrantedfreeofchargetoanypersonobtainingacopyofthis"
#define ISC "distributethissoftwareforanypurposewithorwithoutfeeisherebygranted"

static const License licenses[] = {
  { "Apache-2.0 WITH LLVM-exception", "apachelicenseversion20", "llvmexceptions" },
  { "Apache-2.0", "apachelicenseversion20", NULL },
  { "X11", MIT, "exceptascontainedinthisnotice" },
  { "MIT", MIT, "shallbeincludedinallcopies" },
  { "MIT-0", MIT, NULL },
  { "bzip2-1.0.6", BSD, "alteredsourceversionsmust" },
  { "BSD-4-Clause", BSD, "alladvertisingmaterials" },
  { "BSD-3-Clause", BSD, "endorseorpromote" },
  { "BSD-2-Clause", BSD, "redistributionsinbinaryformmust" },
  { "curl", ISC, "exceptascontainedinthisnotice" },
  { "ISC", ISC, "providedthattheabove" },
  { "0BSD", ISC, NULL },
  { "Zlib", "providedasiswithoutanyexpressorimpliedwarranty", "alteredsourceversionsmust" },
  { "BSL-1.0", "boostsoftwarelicenseversion10", NULL },
  { "MPL-2.0", "mozillapubliclicenseversion20", NULL },
  { "EPL-2.0", "eclipsepubliclicensev20", NULL },
  { "AGPL-3.0", "gnuafferogeneralpubliclicenseversion3", NULL },
  { "LGPL-3.0", "gnulessergeneralpubliclicenseversion3", NULL },
  { "LGPL-2.1", "gnulessergeneralpubliclicenseversion21", NULL },
  { "LGPL-2.0", "gnulibrarygeneralpubliclicenseversion2", NULL },
  { "GPL-3.0", "gnugeneralpubliclicenseversion3", NULL },
  { "GPL-2.0", "gnugeneralpubliclicenseversion2", NULL },
  { "GFDL-1.3", "gnufreedocumentationlicenseversion13", NULL },
  { "GFDL-1.2", "gnufreedocumentationlicenseversion12", NULL },
  { "GFDL-1.1", "gnufreedocumentationlicenseversion11", NULL },
  { "Unlicense", "freeandunencumberedsoftwarereleasedintothepublicdomain", NULL },
  { "CC0-1.0", "cc010universal", NULL },
};

static char *const file_patterns[]
    = { "[Ll][Ii][Cc][Ee][Nn][CcSs][Ee]*", "COPYING*", "Copying*", "UNLICENSE*", NULL };

/* Build scripts are left out, since many carry the notice of the tool that they came with. */
#define SOURCE_FILE                                                                                \
  "^README[^/"                                                                                     \
  "]*$|\\.([ch](c|h|pp|xx|\\+\\+)?|cs|el|f(90)?|go|hs|java|js|kt|lua|m|ml|php|p[lm]|py|rb|rs"      \
  "|scala|swift|tcl|texi|ts|vala)$"

static char *
start_of (GBytes *bytes, gsize most)
{
  gsize size;
  const char *data = vc_text_of (bytes, &size);
  return g_strndup (data, MIN (size, most));
}

/* The licence in an SPDX tag of @text, or the one whose wording it starts with. */
static char *
recognise (const char *text)
{
  g_autoptr (GRegex) tag = g_regex_new (
      "SPDX-License-Identifier:[ \t]*([\\w.+()-]*[\\w+)](?: (?:AND|OR|WITH) [\\w.+()-]*[\\w+)])*)",
      G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) found = NULL;
  if (g_regex_match (tag, text, 0, &found))
    return g_match_info_fetch (found, 1);

  g_autoptr (GString) letters = g_string_new (NULL);
  for (const char *at = text; *at != '\0'; at++)
    if (g_ascii_isalnum (*at))
      g_string_append_c (letters, g_ascii_tolower (*at));

  /* The project's own licence comes before those of what it bundles. */
  const char *id = NULL, *earliest = letters->str + MIN (letters->len, MAX_PREAMBLE);
  for (gsize i = 0; i < G_N_ELEMENTS (licenses); i++)
    {
      const char *start = strstr (letters->str, licenses[i].start);
      if (start != NULL && start < earliest
          && (licenses[i].also == NULL || strstr (start, licenses[i].also) != NULL))
        {
          id = licenses[i].id;
          earliest = start;
        }
    }
  return g_strdup (id);
}

/* The licence that the text @bytes states. A GNU licence stays open unless the text says whether
 * later versions apply. Sets *@qualified if it comes with an exception or a second licence. */
static char *
license_in (GBytes *bytes, gboolean *qualified)
{
  g_autofree char *text = start_of (bytes, MAX_READ);
  g_autofree char *id = recognise (text);
  if (id != NULL && !vc_gnu_is_open (id))
    return g_steal_pointer (&id);

  /* A notice may stand above the text of a licence, or in its place. */
  g_autofree char *top = start_of (bytes, id != NULL ? MAX_NOTICE : MAX_PREAMBLE);
  g_autoptr (GPtrArray) notices = g_ptr_array_new_with_free_func (g_free);
  *qualified |= !vc_gnu_read_notices (top, notices);
  if (id == NULL && notices->len == 0)
    return NULL;
  if (id == NULL)
    {
      const char *first = notices->pdata[0];
      id = g_strndup (first, (gsize) (strstr (first, "-o") - first));
    }
  char *settled = vc_gnu_settle (id, notices);
  return settled != NULL ? settled : g_steal_pointer (&id);
}

char *
vc_license_of_text (GBytes *bytes)
{
  gboolean qualified = FALSE;
  g_autofree char *id = license_in (bytes, &qualified);
  return id != NULL && !vc_gnu_is_open (id) ? g_steal_pointer (&id) : NULL;
}

/* Replaces the open *@id if the notices in the source files among @paths agree on its ending. */
static gboolean
settle_by_sources (VcTree *tree, const GPtrArray *paths, char **id, GError **error)
{
  g_autoptr (GRegex) is_source = g_regex_new (SOURCE_FILE, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
  g_autoptr (GPtrArray) sources = g_ptr_array_new ();
  for (guint i = 0; i < paths->len; i++)
    if (g_regex_match (is_source, paths->pdata[i], 0, NULL))
      g_ptr_array_add (sources, paths->pdata[i]);
  if (sources->len > MAX_SOURCES)
    return TRUE;
  for (guint i = 0; i < sources->len; i++)
    vc_tree_want (tree, sources->pdata[i]);

  g_autoptr (GPtrArray) notices = g_ptr_array_new_with_free_func (g_free);
  guint qualified = 0;
  for (guint i = 0; i < sources->len; i++)
    {
      g_autoptr (VcFile) file = NULL;
      if (!vc_tree_read (tree, sources->pdata[i], &file, error))
        return FALSE;
      g_autofree char *text = start_of (file->data, MAX_NOTICE);
      qualified += !vc_gnu_read_notices (text, notices);
    }
  /* A few files with terms of their own, such as bundled ones, do not change the project's. */
  char *settled = qualified < notices->len ? vc_gnu_settle (*id, notices) : NULL;
  if (settled != NULL)
    {
      g_free (*id);
      *id = settled;
    }
  return TRUE;
}

/* Adds @id to @ids, unless they have it. A licence's notice and its text count as one. */
static void
add_once (GPtrArray *ids, const char *id)
{
  for (guint i = 0; i < ids->len; i++)
    {
      const char *known = ids->pdata[i];
      if (strcmp (known, id) == 0 || (vc_gnu_is_open (id) && g_str_has_prefix (known, id)))
        return;
      if (vc_gnu_is_open (known) && g_str_has_prefix (id, known))
        {
          g_ptr_array_remove_index (ids, i);
          break;
        }
    }
  g_ptr_array_add (ids, g_strdup (id));
}

void
vc_license_want (VcTree *tree)
{
  for (char *const *pattern = file_patterns; *pattern != NULL; pattern++)
    vc_tree_want (tree, *pattern);
}

GPtrArray *
vc_license_of_tree (VcTree *tree, GError **error)
{
  g_autoptr (GPtrArray) paths = vc_tree_list (tree, "", error);
  if (paths == NULL)
    return NULL;
  gboolean qualified = FALSE;
  g_autoptr (GPtrArray) ids = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < paths->len; i++)
    {
      const char *path = paths->pdata[i];
      g_autoptr (VcFile) file = NULL;
      if (strchr (path, '/') != NULL || !vc_globs_match (file_patterns, path))
        continue;
      if (!vc_tree_read (tree, path, &file, error))
        return NULL;
      g_autofree char *id = license_in (file->data, &qualified);
      if (id != NULL)
        add_once (ids, id);
    }
  if (ids->len == 1 && !qualified && vc_gnu_is_open (ids->pdata[0])
      && !settle_by_sources (tree, paths, (char **) ids->pdata, error))
    return NULL;
  return g_steal_pointer (&ids);
}

gboolean
vc_license_is_known (const char *id)
{
  for (gsize i = 0; i < G_N_ELEMENTS (licenses); i++)
    if (g_str_has_prefix (id, licenses[i].id))
      {
        const char *ending = id + strlen (licenses[i].id);
        if (vc_gnu_is_open (licenses[i].id))
          return strcmp (ending, "-only") == 0 || strcmp (ending, "-or-later") == 0;
        if (*ending == '\0')
          return strchr (id, ' ') == NULL;
      }
  return FALSE;
}
