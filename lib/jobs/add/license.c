#include "jobs/add/license.h"

#include "base/path.h"
#include "base/text.h"

#include <string.h>

enum
{
  MAX_READ = 16 * 1024,
  MAX_PREAMBLE = 800, /* letters; a licence further down is likely that of some part */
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
  { "AGPL-3.0-only", "gnuafferogeneralpubliclicenseversion3", NULL },
  { "LGPL-3.0-only", "gnulessergeneralpubliclicenseversion3", NULL },
  { "LGPL-2.1-only", "gnulessergeneralpubliclicenseversion21", NULL },
  { "GPL-3.0-only", "gnugeneralpubliclicenseversion3", NULL },
  { "GPL-2.0-only", "gnugeneralpubliclicenseversion2", NULL },
  { "Unlicense", "freeandunencumberedsoftwarereleasedintothepublicdomain", NULL },
  { "CC0-1.0", "cc010universal", NULL },
};

static char *const file_patterns[]
    = { "[Ll][Ii][Cc][Ee][Nn][CcSs][Ee]*", "COPYING*", "Copying*", "UNLICENSE*", NULL };

char *
vc_license_of_text (GBytes *bytes)
{
  gsize size;
  const char *data = vc_text_of (bytes, &size);
  g_autofree char *text = g_strndup (data, MIN (size, MAX_READ));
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
  g_autoptr (GPtrArray) ids = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; paths != NULL && i < paths->len; i++)
    {
      const char *path = paths->pdata[i];
      g_autoptr (VcFile) file = NULL;
      if (strchr (path, '/') != NULL || !vc_globs_match (file_patterns, path))
        continue;
      if (!vc_tree_read (tree, path, &file, error))
        return NULL;
      g_autofree char *id = vc_license_of_text (file->data);
      if (id != NULL && !g_ptr_array_find_with_equal_func (ids, id, g_str_equal, NULL))
        g_ptr_array_add (ids, g_steal_pointer (&id));
    }
  return paths != NULL ? g_steal_pointer (&ids) : NULL;
}

gboolean
vc_license_is_known (const char *id)
{
  for (gsize i = 0; i < G_N_ELEMENTS (licenses); i++)
    if (strcmp (licenses[i].id, id) == 0)
      return strchr (id, ' ') == NULL;
  return FALSE;
}
