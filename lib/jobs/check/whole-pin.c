#include "jobs/check/whole-pin.h"

#include "base/url.h"
#include "package/left-out.h"
#include "tree/writer.h"

/* Listing a tar reads all of it. Listing a commit, or an archive with an index, reads no file. */
static gboolean
lists_without_reading (const VcPin *pin)
{
  if (pin->kind != VC_PIN_ARCHIVE)
    return pin->kind == VC_PIN_GIT;
  g_autofree char *name = vc_url_file_name (pin->stand_in != NULL ? pin->stand_in : pin->urls[0]);
  return !g_regex_match_simple ("\\.(tar(\\.\\w+)?|t[gblx]z2?|tzst)$", name,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

gboolean
vc_check_whole_pin (const VcPackage *source, GError **error)
{
  const VcPin *pin = source->pin;
  g_autoptr (VcWriter) nowhere
      = lists_without_reading (pin) ? vc_writer_new (-1, 0, source->context->jobs) : NULL;
  if (nowhere != NULL && !vc_tree_write_out (pin->tree, nowhere, error))
    return FALSE;
  g_autoptr (GPtrArray) files = vc_tree_list (pin->tree, "", error);
  return files != NULL && vc_package_check_patterns (source, pin, error)
         && vc_package_check_include (source, files->len, error)
         && vc_package_notice_left_out (source, error);
}
