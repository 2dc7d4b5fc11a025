#include "command.h"

#include "base/error.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

const VcCommand *const vc_commands[] = {
#define ROW(name) &vc_command_##name,
#include "commands.inc"
  NULL
};

const VcFlag vc_common_flags[] = {
  { "cache", 0, "DIR", "the cache (VENDORCTL_CACHE)" },
  { "mirror", 0, "DIR|URL", "try this mirror before origins; repeatable (VENDORCTL_MIRROR)" },
  { "offline", 0, NULL, "use only the cache, local paths and mirrors (VENDORCTL_OFFLINE=1)" },
  { "rewrite", 0, "FROM=TO", "replace a URL prefix; repeatable" },
  { "source", 0, "NAME=PATH", "use this folder or archive in place of a pin; repeatable" },
  { "upstream", 0, "NAME=REPO", "use this git repository for a history; repeatable" },
  { "registry", 0, "DIR|URL", "find Bazel modules in this registry; repeatable" },
  { "allow-read", 0, "DIR", "let a recipe take files from outside its project; repeatable" },
  { "set", 0, "KEY=VALUE", "set a recipe option, os or arch; repeatable" },
  { "only", 0, "NAME", "work on this source alone; repeatable" },
  { "format", 0, "FORMAT", "the form of the results" },
  { "jobs", 'j', "N", "how many things to do at once" },
  { "quiet", 'q', NULL, "print no progress" },
  { "verbose", 'v', NULL, "print more progress" },
  { "color", 0, "WHEN", "auto, always or never" },
  { "chdir", 'C', "DIR", "start in this folder" },
  { "help", 'h', NULL, "print this help" },
  { "version", 0, NULL, "print the version" },
  { 0 },
};

const VcCommand *
vc_command_find (const char *name, GError **error)
{
  const char *names[G_N_ELEMENTS (vc_commands)] = { NULL };
  for (gsize i = 0; vc_commands[i] != NULL; i++)
    {
      if (strcmp (vc_commands[i]->name, name) == 0)
        return vc_commands[i];
      names[i] = vc_commands[i]->name;
    }
  const char *nearest = vc_text_nearest (name, names);
  vc_error_set (error, VC_ERROR_INVALID, "there is no command \"%s\"", name);
  if (nearest != NULL)
    vc_error_hint (error, "did you mean \"%s\"?", nearest);
  else
    vc_error_hint (error, "`vendorctl --help` lists the commands");
  return NULL;
}

const char *const *
vc_command_formats (const VcCommand *command)
{
  static const char *const usual[] = { "text", "json", NULL };
  return command->formats != NULL ? command->formats : usual;
}

static void
print_flags (const char *title, const VcFlag *flag)
{
  if (flag != NULL)
    printf ("\n%s:\n", title);
  for (; flag != NULL && flag->name != NULL; flag++)
    {
      const char letter[] = { '-', flag->letter, ',', '\0' };
      g_autofree char *form = g_strjoin (" ", flag->name, flag->value, NULL);
      printf ("  %3s --%-22s %s\n", flag->letter != 0 ? letter : "", form, flag->help);
    }
}

void
vc_command_help (const VcCommand *command)
{
  if (command == NULL)
    {
      printf ("usage: vendorctl COMMAND [FLAGS] [OPERANDS]\n\nCommands:\n");
      for (gsize i = 0; vc_commands[i] != NULL; i++)
        printf ("  %-12s %s\n", vc_commands[i]->name, vc_commands[i]->summary);
    }
  else
    {
      g_autofree char *formats = g_strjoinv (", ", (char **) vc_command_formats (command));
      printf ("usage: vendorctl %s [FLAGS]%s%s\n\n%s.\nFormats: %s.\n", command->name,
              *command->operands != '\0' ? " " : "", command->operands, command->summary, formats);
      print_flags ("Flags", command->flags);
    }
  print_flags ("Flags of every command", vc_common_flags);
}
