#include "call.h"

#include "base/error.h"
#include "base/file.h"
#include "base/setting.h"
#include "base/text.h"
#include "base/url.h"
#include "operand.h"
#include "pin/mismatch.h"
#include "terminal.h"

#include <getopt.h>
#include <string.h>
#include <unistd.h>

enum
{
  MAX_FLAGS = 64,
  FIRST_LONG_FLAG = 256,
};

static const char *const color_choices[] = { "auto", "always", "never", NULL };

static void
add_value (VcCall *call, const char *flag, const char *value)
{
  GPtrArray *values = g_hash_table_lookup (call->flags, flag);
  if (values == NULL)
    {
      values = g_ptr_array_new_null_terminated (1, NULL, TRUE);
      g_hash_table_insert (call->flags, (char *) flag, values);
    }
  g_ptr_array_add (values, (char *) value);
}

static gboolean
refuse_flag (int code, const char *word, const char *const *names, GError **error)
{
  if (code == ':')
    return vc_fail (error, VC_ERROR_INVALID, "%s needs a value", word);
  if (optopt > 0 && optopt < FIRST_LONG_FLAG)
    {
      vc_error_set (error, VC_ERROR_INVALID, "there is no flag -%c", optopt);
      vc_error_hint (error, "--help lists them");
      return FALSE;
    }
  g_autofree char *name = g_strndup (word + 2, strcspn (word + 2, "="));
  if (optopt != 0)
    return vc_fail (error, VC_ERROR_INVALID, "--%s takes no value", name);
  const char *nearest = vc_text_nearest (name, names);
  vc_error_set (error, VC_ERROR_INVALID, "there is no flag --%s", name);
  if (nearest != NULL)
    vc_error_hint (error, "did you mean --%s?", nearest);
  else
    vc_error_hint (error, "--help lists them");
  return FALSE;
}

/* Reads flags up to the command's name if that is not known yet, else to the end. */
static gboolean
read_flags (VcCall *call, int argc, char **argv, GError **error)
{
  g_autoptr (GPtrArray) flags = vc_command_flags (call->command, VC_USES_ALL);
  struct option options[MAX_FLAGS] = { { 0 } };
  const char *names[MAX_FLAGS] = { NULL };
  char letters[MAX_FLAGS] = { 0 };
  g_autoptr (GString) shorts = g_string_new (call->command != NULL ? ":" : "+:");
  for (guint i = 0; i < flags->len; i++)
    {
      const VcFlag *flag = flags->pdata[i];
      int takes = flag->value == NULL ? no_argument : required_argument;
      if (strcmp (flag->name, "color") == 0)
        takes = optional_argument;
      options[i] = (struct option){ flag->name, takes, NULL, FIRST_LONG_FLAG + (int) i };
      names[i] = flag->name;
      letters[i] = flag->letter;
      if (flag->letter != 0)
        g_string_append_printf (shorts, "%c%s", flag->letter, flag->value != NULL ? ":" : "");
    }

  optind = 0;
  for (int code; (code = getopt_long (argc, argv, shorts->str, options, NULL)) != -1;)
    {
      if (code == '?' || code == ':')
        return refuse_flag (code, argv[optind - 1], names, error);
      int index = code - FIRST_LONG_FLAG;
      if (index < 0)
        index = (int) ((char *) memchr (letters, code, sizeof letters) - letters);
      const char *value = optarg;
      if (options[index].has_arg == optional_argument && value == NULL)
        value = optind < argc && g_strv_contains (color_choices, argv[optind]) ? argv[optind++]
                                                                               : "always";
      add_value (call, names[index], value != NULL ? value : "");
    }
  return TRUE;
}

VcCall *
vc_call_parse (int argc, char **argv, GError **error)
{
  g_autoptr (VcCall) call = g_new0 (VcCall, 1);
  call->flags
      = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_ptr_array_unref);
  if (!read_flags (call, argc, argv, error))
    return NULL;
  int at = optind;
  if (at < argc && strcmp (argv[at], "help") == 0)
    {
      add_value (call, "help", "");
      at++;
    }
  if (at == argc)
    return g_steal_pointer (&call);

  call->command = vc_command_find (argv[at], error);
  if (call->command == NULL || !read_flags (call, argc - at, argv + at, error))
    return NULL;
  call->operands = argv + at + optind;
  call->operand_count = (guint) (argc - at - optind);
  return g_steal_pointer (&call);
}

gboolean
vc_call_has (const VcCall *call, const char *flag)
{
  return g_hash_table_contains (call->flags, flag);
}

const char *
vc_call_value (const VcCall *call, const char *flag, const char *otherwise)
{
  const GPtrArray *values = g_hash_table_lookup (call->flags, flag);
  return values != NULL ? values->pdata[values->len - 1] : otherwise;
}

char *const *
vc_call_values (const VcCall *call, const char *flag)
{
  const GPtrArray *values = g_hash_table_lookup (call->flags, flag);
  return values != NULL ? (char *const *) values->pdata : NULL;
}

gboolean
vc_call_number (const VcCall *call, const char *flag, guint min, guint max, guint *number,
                GError **error)
{
  const char *text = vc_call_value (call, flag, NULL);
  guint64 value = *number;
  if (text != NULL && !g_ascii_string_to_unsigned (text, 10, min, max, &value, NULL))
    return vc_fail (error, VC_ERROR_INVALID, "--%s takes a number from %u to %u, not \"%s\"", flag,
                    min, max, text);
  *number = (guint) value;
  return TRUE;
}

static gboolean
check_choice (const char *flag, const char *value, const char *const *choices, GError **error)
{
  if (g_strv_contains (choices, value))
    return TRUE;
  g_autofree char *list = g_strjoinv (", ", (char **) choices);
  return vc_fail (error, VC_ERROR_INVALID, "--%s takes one of %s, not \"%s\"", flag, list, value);
}

static char *
absolute_location (const char *location)
{
  g_autofree char *path = vc_url_local_path (location);
  return path != NULL ? g_canonicalize_filename (path, NULL) : g_strdup (location);
}

/* The NAME=VALUE pairs of @flag, each value passed through @convert. */
static GHashTable *
read_pairs (const VcCall *call, const char *flag, char *(*convert) (const char *), GError **error)
{
  g_autoptr (GHashTable) pairs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  for (char *const *pair = vc_call_values (call, flag); pair != NULL && *pair != NULL; pair++)
    {
      const char *equals = strchr (*pair, '=');
      if (equals == NULL || equals == *pair)
        {
          vc_error_set (error, VC_ERROR_INVALID, "--%s takes two parts joined by \"=\"", flag);
          vc_error_hint (error, "--help shows the form");
          return NULL;
        }
      g_hash_table_insert (pairs, g_strndup (*pair, (gsize) (equals - *pair)),
                           convert (equals + 1));
    }
  return g_steal_pointer (&pairs);
}

static gboolean
wants_color (const char *when, int fd)
{
  if (strcmp (when, "auto") != 0)
    return strcmp (when, "always") == 0;
  return vc_setting ("NO_COLOR", NULL) == NULL && vc_terminal_is_live (fd);
}

/* A folder that is an operand, such as a project's checkout, is allowed like those of the flag. */
static GPtrArray *
allowed_folders (const VcCall *call)
{
  GPtrArray *folders = g_ptr_array_new_with_free_func (g_free);
  for (char *const *dir = vc_call_values (call, "allow-read"); dir != NULL && *dir != NULL; dir++)
    g_ptr_array_add (folders, vc_real_path (*dir));
  for (char **operand = call->operands; *operand != NULL; operand++)
    if (vc_operand_is_tree (*operand))
      g_ptr_array_add (folders, vc_real_path (*operand));
  return folders;
}

static gboolean
prepare_context (VcCall *call, const char *color, GError **error)
{
  VcContext *context = &call->context;
  guint jobs = 0;
  g_autoptr (GHashTable) rewrites = read_pairs (call, "rewrite", g_strdup, error);
  g_autoptr (GHashTable) definitions
      = rewrites != NULL ? read_pairs (call, "define", g_strdup, error) : NULL;
  if (definitions == NULL || !vc_call_number (call, "jobs", 1, 1024, &jobs, error)
      || (context->sources = read_pairs (call, "source", absolute_location, error)) == NULL
      || (context->upstreams = read_pairs (call, "upstream", absolute_location, error)) == NULL
      || (context->settings = read_pairs (call, "set", g_strdup, error)) == NULL)
    return FALSE;

  VcSay least = vc_call_has (call, "verbose") ? VC_SAY_DETAIL : VC_SAY_STATUS;
  context->progress = vc_terminal_new (vc_call_has (call, "quiet") ? VC_SAY_NOTICE : least,
                                       wants_color (color, STDERR_FILENO));
  context->readable = allowed_folders (call);
  context->registries = vc_call_values (call, "registry");
  context->definitions = vc_call_values (call, "define");
  context->preset = vc_call_value (call, "preset", NULL);
  context->jobs = jobs != 0 ? jobs : MIN (g_get_num_processors (), 16);
  context->cache
      = vc_cache_new (vc_call_value (call, "cache", vc_setting ("VENDORCTL_CACHE", NULL)));
  if (vc_setting ("VENDORCTL_MIRROR", NULL) != NULL)
    add_value (call, "mirror", vc_setting ("VENDORCTL_MIRROR", NULL));
  const char *offline = vc_setting ("VENDORCTL_OFFLINE", NULL);
  context->fetcher = vc_fetcher_new (&(VcFetchSettings){
      .cache = context->cache,
      .progress = context->progress,
      .mirrors = vc_call_values (call, "mirror"),
      .rewrites = vc_call_values (call, "rewrite"),
      .readable = context->readable,
      .offline = vc_call_has (call, "offline") || (offline != NULL && strcmp (offline, "0") != 0),
      .jobs = jobs,
      .explainer = vc_explainer (context),
  });
  return TRUE;
}

gboolean
vc_call_prepare (VcCall *call, GError **error)
{
  const VcCommand *command = call->command;
  if (call->operand_count < command->min_operands || call->operand_count > command->max_operands)
    {
      vc_error_set (error, VC_ERROR_INVALID, "too %s operands",
                    call->operand_count < command->min_operands ? "few" : "many");
      vc_error_hint (error, "usage: vendorctl %s %s", command->name, command->operands);
      return FALSE;
    }

  const char *color = vc_call_value (call, "color", "auto");
  call->format = vc_call_value (call, "format", vc_command_formats (command)[0]);
  if (!check_choice ("color", color, color_choices, error)
      || !check_choice ("format", call->format, vc_command_formats (command), error))
    return FALSE;
  call->json = strcmp (call->format, "json") == 0;
  call->color = wants_color (color, STDOUT_FILENO);

  for (char *const *dir = vc_call_values (call, "chdir"); dir != NULL && *dir != NULL; dir++)
    if (chdir (*dir) != 0)
      return vc_fail (error, VC_ERROR_INVALID, "-C: cannot enter the folder %s", *dir);
  return prepare_context (call, color, error);
}

void
vc_call_tell (VcCall *call, const char *operand, const GError *failure)
{
  g_autoptr (GError) shown = g_error_copy (failure);
  if (operand != NULL && strstr (vc_error_summary (failure), operand) == NULL)
    vc_error_within (&shown, "%s", operand);
  vc_terminal_error (call->context.progress, shown);
  if (call->told == NULL)
    call->told = g_steal_pointer (&shown);
}

void
vc_call_free (VcCall *call)
{
  g_clear_error (&call->told);
  g_slist_free_full (call->shares, g_free);
  g_clear_pointer (&call->context.fetcher, vc_fetcher_free);
  g_clear_pointer (&call->context.cache, vc_cache_free);
  g_clear_pointer (&call->context.progress, vc_terminal_free);
  g_clear_pointer (&call->context.sources, g_hash_table_unref);
  g_clear_pointer (&call->context.upstreams, g_hash_table_unref);
  g_clear_pointer (&call->context.settings, g_hash_table_unref);
  g_clear_pointer (&call->context.readable, g_ptr_array_unref);
  g_hash_table_unref (call->flags);
  g_free (call);
}
