#include "pin/pin.h"

#include "base/text.h"
#include "net/forge.h"
#include "pin/files.h"
#include "pin/subfolder.h"

#include <string.h>

const char *
vc_pin_kind_name (VcPinKind kind)
{
  static const char *const names[]
      = { [VC_PIN_ARCHIVE] = "archive", [VC_PIN_FILE] = "file", [VC_PIN_GIT] = "git" };
  return names[kind];
}

VcPin
vc_pin_copy (const VcPin *pin)
{
  return (VcPin){
    .kind = pin->kind,
    .version = g_strdup (pin->version),
    .urls = g_strdupv (pin->urls),
    .sha256 = g_strdup (pin->sha256),
    .integrity = g_strdup (pin->integrity),
    .file_name = g_strdup (pin->file_name),
    .executable = pin->executable,
    .auth_patterns = g_strdupv (pin->auth_patterns),
    .git = g_strdup (pin->git),
    .commit = g_strdup (pin->commit),
    .ref = g_strdup (pin->ref),
    .submodules = pin->submodules,
    .submodule_choice = { g_strdupv (pin->submodule_choice.paths), pin->submodule_choice.top_only },
    .strip_prefix = g_strdup (pin->strip_prefix),
    .include = g_strdupv (pin->include),
    .exclude = g_strdupv (pin->exclude),
    .add_prefix = g_strdup (pin->add_prefix),
    .upstream_git = g_strdup (pin->upstream_git),
    .upstream_ref = g_strdup (pin->upstream_ref),
    .stand_in = g_strdup (pin->stand_in),
    .sparse = pin->sparse,
  };
}

void
vc_pin_clear (VcPin *pin)
{
  char *const texts[] = {
    pin->version,      pin->sha256,   pin->integrity,    pin->file_name,  pin->git,
    pin->commit,       pin->ref,      pin->strip_prefix, pin->add_prefix, pin->upstream_git,
    pin->upstream_ref, pin->stand_in, pin->name,         pin->label,
  };
  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    g_free (texts[i]);
  g_strfreev (pin->urls);
  g_strfreev (pin->auth_patterns);
  g_strfreev (pin->submodule_choice.paths);
  g_strfreev (pin->include);
  g_strfreev (pin->exclude);
  g_clear_pointer (&pin->tree, vc_tree_unref);
  g_clear_pointer (&pin->replaces, vc_pin_unref);
  g_clear_pointer (&pin->repo, vc_git_unref);
  *pin = (VcPin){ 0 };
}

void
vc_pin_guess_upstream (VcPin *pin)
{
  g_autoptr (VcForgeUrl) forge = pin->kind != VC_PIN_GIT ? vc_forge_parse_any (pin->urls) : NULL;
  if (pin->upstream_git == NULL)
    pin->upstream_git = g_strdup (forge != NULL ? forge->git : pin->git);
  if (pin->upstream_ref == NULL)
    pin->upstream_ref = g_strdup (forge != NULL ? forge->ref : vc_pin_revision (pin));
}

gboolean
vc_pin_digest (const VcPin *pin, VcDigest *digest)
{
  return pin->sha256 != NULL && vc_digest_parse (pin->sha256, digest);
}

const char *
vc_pin_revision (const VcPin *pin)
{
  return pin->commit != NULL ? pin->commit : pin->ref;
}

static gboolean
same_text (const char *a, const char *b)
{
  return strcmp (a != NULL ? a : "", b != NULL ? b : "") == 0;
}

static gboolean
same_list (char *const *a, char *const *b)
{
  if (a == NULL || b == NULL)
    return a == b;
  return g_strv_equal ((const char *const *) a, (const char *const *) b);
}

gboolean
vc_pin_equal (const VcPin *a, const VcPin *b)
{
  return a->kind == b->kind && same_list (a->urls, b->urls) && same_text (a->sha256, b->sha256)
         && same_text (a->integrity, b->integrity) && same_text (a->git, b->git)
         && same_text (a->commit, b->commit) && same_text (a->ref, b->ref)
         && a->submodules == b->submodules
         && same_list (a->submodule_choice.paths, b->submodule_choice.paths)
         && a->submodule_choice.top_only == b->submodule_choice.top_only
         && same_text (a->file_name, b->file_name) && a->executable == b->executable
         && same_text (a->strip_prefix, b->strip_prefix) && same_text (a->add_prefix, b->add_prefix)
         && same_list (a->include, b->include) && same_list (a->exclude, b->exclude);
}

VcDownload *
vc_pin_download (const VcPin *pin, const char *label)
{
  if (pin->kind == VC_PIN_GIT || pin->stand_in != NULL)
    return NULL;
  VcDigest sha256;
  VcDownload *download
      = vc_download_new (label, pin->urls, vc_pin_digest (pin, &sha256) ? &sha256 : NULL);
  vc_download_set_integrity (download, pin->integrity);
  download->access.patterns = g_strdupv (pin->auth_patterns);
  download->strip_prefix = g_strdup (pin->strip_prefix);
  download->upstream_git = g_strdup (pin->upstream_git);
  download->upstream_ref = g_strdup (pin->upstream_ref);
  return download;
}

VcPin *
vc_pin_open (const VcContext *context, const char *name, const VcPin *written)
{
  VcPin *pin = g_atomic_rc_box_new (VcPin);
  *pin = vc_pin_copy (written);
  pin->context = context;
  pin->name = g_strdup (name);
  pin->label = g_strdup ("pin");
  g_autofree char *folder = vc_pin_below_top (pin);
  pin->folder = vc_text_intern (folder);

  const char *clone = vc_context_clone (context, name);
  pin->has_clone = clone != NULL;
  if (pin->has_clone)
    {
      g_free (pin->upstream_git);
      pin->upstream_git = g_strdup (clone);
    }
  pin->tree = vc_pin_tree_new (pin);
  return pin;
}

VcPin *
vc_pin_ref (VcPin *pin)
{
  return g_atomic_rc_box_acquire (pin);
}

void
vc_pin_unref (VcPin *pin)
{
  g_atomic_rc_box_release_full (pin, (GDestroyNotify) vc_pin_clear);
}

void
vc_pin_forget_files (VcPin *pin)
{
  vc_tree_unref (pin->tree);
  pin->tree = vc_pin_tree_new (pin);
}

void
vc_pin_share_files (VcPin *pin, const VcPin *other)
{
  VcTree *tree = vc_tree_ref (other->tree);
  vc_tree_unref (pin->tree);
  pin->tree = tree;
}
