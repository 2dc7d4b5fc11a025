#include "fetch/git-pins.h"

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "base/url.h"
#include "fetch/git-mirror.h"
#include "store/mirror.h"

#include <pthread.h>
#include <string.h>

enum
{
  FORMAT = 1,
};

void
vc_git_pin_free (VcGitPin *pin)
{
  g_free (pin->location);
  g_free (pin->revision);
  g_free (pin->ref);
  g_strfreev (pin->shallow);
  g_strfreev (pin->submodules);
  g_free (pin);
}

VcGitDepth
vc_git_pin_depth (const VcGitPin *pin)
{
  return pin->depth == VC_GIT_CLONE && pin->shallow != NULL ? VC_GIT_COMMIT : pin->depth;
}

gboolean
vc_git_pin_holds (const VcGitPin *pin, const VcCommitId *commit, VcGitDepth depth)
{
  VcGitDepth held = depth == VC_GIT_CLONE ? pin->depth : vc_git_pin_depth (pin);
  return strcmp (pin->commit.text, commit->text) == 0 && vc_git_depth_covers (held, depth);
}

/* The path follows the URL's, so that a submodule's relative URL also works in the mirror. It has
 * only characters that need no escaping in a URL, a shell or CMake. */
char *
vc_git_mirror_path (const char *location)
{
  g_autofree char *local = vc_url_local_path (location);
  g_autofree char *place
      = local != NULL ? g_strconcat ("local/", local, NULL) : g_strdup (location);
  char *host = vc_url_has_scheme (place) ? strstr (place, "://") + 3 : place;
  char *at = g_strrstr_len (host, (gssize) strcspn (host, "/"), "@");
  host = at != NULL ? at + 1 : host;
  if (local == NULL)
    host[strcspn (host, "?#")] = '\0';
  if (local == NULL && !vc_url_has_scheme (location) && strchr (host, ':') != NULL)
    *strchr (host, ':') = '/';

  GString *path = g_string_new (VC_GIT_MIRROR_FOLDER "/repos");
  g_auto (GStrv) parts = g_strsplit (host, "/", -1);
  for (char **part = parts; *part != NULL; part++)
    {
      if (**part == '\0' || strcmp (*part, ".git") == 0)
        continue;
      g_string_append_c (path, '/');
      for (const char *c = *part; *c != '\0'; c++)
        if (g_ascii_isalnum (*c) || *c == '-' || *c == '_' || (*c == '.' && c > *part))
          g_string_append_c (path, *c);
        else
          g_string_append_printf (path, "~%02x", (guchar) *c);
    }
  return g_string_free (g_string_append (path, g_str_has_suffix (path->str, ".git") ? "" : ".git"),
                        FALSE);
}

char *
vc_git_pin_folder (const VcGitPin *pin, const char *mirror)
{
  if (pin->depth != VC_GIT_CLONE)
    return vc_mirror_locate (mirror, VC_GIT_MIRROR_FOLDER "/packs");
  g_autofree char *repository = vc_git_mirror_path (pin->location);
  g_autofree char *path = g_strconcat (repository, "/objects/pack", NULL);
  return vc_mirror_locate (mirror, path);
}

char *
vc_git_describe (const char *location, const char *revision, VcGitDepth depth)
{
  g_autofree char *shown = vc_url_redact (location);
  return g_strdup_printf ("%s at %s (%s)", shown, revision, vc_git_depth_name (depth));
}

gboolean
vc_git_pin_verify (const VcGitPin *pin, const char *folder, GError **error)
{
  g_autofree char *place = vc_git_pin_folder (pin, folder);
  return vc_git_pack_verify (&pin->pack, place, error);
}

VcGitPins *
vc_git_pins_new (const char *mirror)
{
  VcGitPins *pins = g_new (VcGitPins, 1);
  pins->mirror = g_strdup (mirror);
  pins->list = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_git_pin_free);
  return pins;
}

void
vc_git_pins_free (VcGitPins *pins)
{
  g_ptr_array_unref (pins->list);
  g_free (pins->mirror);
  g_free (pins);
}

/* Each item starts with a commit. */
static gboolean
parse_commits (const json_t *array, GStrv *list)
{
  if (array == NULL)
    return TRUE;
  *list = g_new0 (char *, json_array_size (array) + 1);
  for (gsize i = 0; i < json_array_size (array); i++)
    {
      const char *text = json_string_value (json_array_get (array, i));
      if (text == NULL || strspn (text, "0123456789abcdef") != GIT_OID_HEXSZ)
        return FALSE;
      (*list)[i] = g_strdup (text);
    }
  return json_is_array (array);
}

static VcGitPin *
parse_pin (const json_t *object)
{
  g_autoptr (VcGitPin) pin = g_new0 (VcGitPin, 1);
  const char *commit = vc_json_get_text (object, "commit");
  pin->location = g_strdup (vc_json_get_text (object, "location"));
  pin->revision = g_strdup (vc_json_get_text (object, "revision"));
  pin->ref = g_strdup (vc_json_get_text (object, "ref"));
  gboolean valid = pin->location != NULL && pin->revision != NULL && pin->ref != NULL
                   && commit != NULL && vc_commit_id_parse (commit, &pin->commit)
                   && vc_git_depth_parse (vc_json_get_text (object, "depth"), &pin->depth)
                   && vc_git_pack_parse (vc_json_get_text (object, "pack"),
                                         vc_json_get_text (object, "digest"), &pin->pack)
                   && parse_commits (json_object_get (object, "shallow"), &pin->shallow)
                   && parse_commits (json_object_get (object, "submodules"), &pin->submodules);
  return valid ? g_steal_pointer (&pin) : NULL;
}

gboolean
vc_git_pins_parse (VcGitPins *pins, GBytes *text, GError **error)
{
  gsize size;
  const char *data = vc_text_of (text, &size);
  g_autoptr (json_t) root = json_loadb (data, size, 0, NULL);
  g_autofree char *name = vc_url_redact (pins->mirror);
  json_int_t format = json_integer_value (json_object_get (root, "format"));
  if (format > FORMAT)
    return vc_fail (error, VC_ERROR_INVALID, "the mirror %s needs a later vendorctl", name);

  const json_t *list = json_object_get (root, "pins");
  gboolean valid = format == FORMAT && json_is_array (list);
  for (gsize i = 0; valid && i < json_array_size (list); i++)
    {
      VcGitPin *pin = parse_pin (json_array_get (list, i));
      if ((valid = pin != NULL))
        g_ptr_array_add (pins->list, pin);
    }
  return valid
         || vc_fail (error, VC_ERROR_MISMATCH,
                     "%s/" VC_GIT_MIRROR_FOLDER "/" VC_GIT_MIRROR_INDEX " is damaged", name);
}

char *
vc_git_pins_print (const VcGitPins *pins)
{
  json_t *list = json_array ();
  for (guint i = 0; i < pins->list->len; i++)
    {
      const VcGitPin *pin = pins->list->pdata[i];
      json_array_append_new (
          list,
          json_pack ("{so so so ss ss ss ss so* so*}", "location", vc_json_text (pin->location),
                     "revision", vc_json_text (pin->revision), "ref", vc_json_text (pin->ref),
                     "commit", pin->commit.text, "depth", vc_git_depth_name (pin->depth), "pack",
                     pin->pack.name, "digest", vc_digest_hex (&pin->pack.digest).text, "shallow",
                     pin->shallow != NULL ? vc_json_texts (pin->shallow, -1) : NULL, "submodules",
                     pin->submodules != NULL ? vc_json_texts (pin->submodules, -1) : NULL));
    }
  g_autoptr (json_t) root = json_pack ("{si so}", "format", FORMAT, "pins", list);
  return vc_json_dump (root);
}

gboolean
vc_git_pins_get (const VcGitPins *pins, VcFetcher *fetcher, const char *path, GBytes **text,
                 GError **error)
{
  g_autofree char *place = vc_mirror_locate (pins->mirror, path);
  g_auto (VcHttpAnswer) answer = { 0 };
  g_autoptr (GError) fault = NULL;
  *text = vc_url_has_scheme (place)
              ? vc_http_read (vc_fetcher_http (fetcher),
                              &(VcHttpRequest){ .url = place, .to_mirror = TRUE, .decode = TRUE },
                              VC_MAX_MIRROR_INDEX_BYTES, &answer, &fault)
              : vc_read_file (place, &fault);
  if (*text != NULL
      || (vc_url_has_scheme (place) ? answer.absent : fault->code == VC_ERROR_INVALID))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&fault));
  return FALSE;
}

VcGitPins *
vc_git_pins_read (VcFetcher *fetcher, const char *mirror, GError **error)
{
  g_autofree char *local = vc_url_local_path (mirror);
  g_autoptr (VcGitPins) pins = vc_git_pins_new (local != NULL ? local : mirror);
  g_autoptr (GBytes) text = NULL;
  return vc_git_pins_get (pins, fetcher, VC_GIT_MIRROR_FOLDER "/" VC_GIT_MIRROR_INDEX, &text, error)
                 && (text == NULL || vc_git_pins_parse (pins, text, error))
             ? g_steal_pointer (&pins)
             : NULL;
}

typedef struct
{
  pthread_mutex_t mutex;
  VcGitPins *pins; /* NULL until they are read */
} Shared;

static void
free_shared (gpointer data)
{
  Shared *shared = data;
  g_clear_pointer (&shared->pins, vc_git_pins_free);
  pthread_mutex_destroy (&shared->mutex);
  g_free (shared);
}

const VcGitPins *
vc_git_pins_of (VcFetcher *fetcher, const char *mirror)
{
  g_autofree char *key = g_strconcat ("git-pins ", mirror, NULL);
  Shared *shared = g_new0 (Shared, 1);
  pthread_mutex_init (&shared->mutex, NULL);
  shared = vc_fetcher_share (fetcher, key, shared, free_shared);

  pthread_mutex_lock (&shared->mutex);
  g_autofree char *location = vc_fetcher_rewrite (fetcher, mirror);
  g_autoptr (GError) fault = NULL;
  if (shared->pins == NULL && (shared->pins = vc_git_pins_read (fetcher, location, &fault)) == NULL)
    {
      vc_say (vc_fetcher_settings (fetcher)->progress, VC_SAY_NOTICE, "%s", fault->message);
      shared->pins = vc_git_pins_new (location);
    }
  pthread_mutex_unlock (&shared->mutex);
  return shared->pins;
}

gboolean
vc_git_pin_is_from (const VcGitPin *pin, const char *location)
{
  g_autofree char *own = vc_git_mirror_path (pin->location);
  g_autofree char *other = vc_git_mirror_path (location);
  return strcmp (own, other) == 0;
}

gboolean
vc_git_pin_is_short_id (const VcGitPin *pin)
{
  return *pin->ref == '\0'
         && g_ascii_strncasecmp (pin->commit.text, pin->revision, strlen (pin->revision)) == 0;
}

const VcGitPin *
vc_git_pins_resolve (const VcGitPins *pins, const char *location, const char *revision)
{
  for (guint i = 0; i < pins->list->len; i++)
    {
      const VcGitPin *pin = pins->list->pdata[i];
      if (strcmp (pin->revision, revision) == 0
          && (vc_git_pin_is_short_id (pin) || vc_git_pin_is_from (pin, location)))
        return pin;
    }
  return NULL;
}
