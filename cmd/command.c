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

static const char *const group_titles[] = {
  [VC_GROUP_UPDATE] = "Keep your project's dependencies up to date (run these in its checkout)",
  [VC_GROUP_PATCH] = "Patch a dependency or a source",
  [VC_GROUP_REBASE] = "Carry patches to another version",
  [VC_GROUP_RECIPE] = "Make source trees from a recipe",
  [VC_GROUP_OFFLINE] = "Build with no network",
  [VC_GROUP_OTHER_TOOLS] = "Work with other tools",
};

typedef struct
{
  VcUses use; /* 0 if every command has it */
  VcFlag flag;
} CommonFlag;

static const CommonFlag recipe_flags[] = {
  { VC_USES_RECIPE, { "only", 0, "NAME", "work on this source or dependency alone; repeatable" } },
  { VC_USES_SET, { "set", 0, "KEY=VALUE", "set a recipe's option, os or arch; repeatable" } },
  { VC_USES_SET,
    { "source", 0, "NAME=PATH", "use this folder or archive in place of a pin; repeatable" } },
  { VC_USES_RECIPE,
    { "allow-read", 0, "DIR", "let a recipe take files from this folder too; repeatable" } },
  { 0 },
};

static const CommonFlag download_flags[] = {
  { VC_USES_NETWORK, { "offline", 0, NULL, "use only the cache, local paths and mirrors" } },
  { VC_USES_NETWORK, { "mirror", 0, "DIR|URL", "look in this mirror first; repeatable" } },
  { VC_USES_NETWORK, { "rewrite", 0, "FROM=TO", "replace the start of URLs; repeatable" } },
  { VC_USES_HISTORY,
    { "upstream", 0, "NAME=REPO", "read NAME's history from this repository; repeatable" } },
  { VC_USES_REGISTRY,
    { "registry", 0, "DIR|URL", "find Bazel modules in this registry; repeatable" } },
  { 0 },
};

static const CommonFlag general_flags[] = {
  { VC_USES_FORMAT, { "format", 0, "FORMAT", "the form of the results" } },
  { VC_USES_CACHE, { "cache", 0, "DIR", "the cache's folder" } },
  { VC_USES_JOBS, { "jobs", 'j', "N", "how many things to do at once" } },
  { VC_USES_QUIET, { "quiet", 'q', NULL, "print no progress" } },
  { VC_USES_NETWORK, { "verbose", 'v', NULL, "print more detail" } },
  { VC_USES_COLOR, { "color", 0, "WHEN", "auto, always or never" } },
  { VC_USES_FOLDER, { "chdir", 'C', "DIR", "start in this folder" } },
  { 0, { "help", 'h', NULL, "print this help" } },
  { VC_USES_VERSION, { "version", 0, NULL, "print the version" } },
  { 0 },
};

static const struct
{
  const char *title;
  const CommonFlag *flags;
} common_flags[] = {
  { "Common flags, for what to work on", recipe_flags },
  { "Common flags, for downloads", download_flags },
  { "Common flags", general_flags },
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

static GPtrArray *
own_flags (const VcCommand *command)
{
  GPtrArray *flags = g_ptr_array_new ();
  const VcFlag *flag = command != NULL ? command->flags : NULL;
  for (; flag != NULL && flag->name != NULL; flag++)
    g_ptr_array_add (flags, (gpointer) flag);
  return flags;
}

static GPtrArray *
used_flags (const CommonFlag *row, VcUses uses)
{
  GPtrArray *flags = g_ptr_array_new ();
  for (; row->flag.name != NULL; row++)
    if ((row->use & uses) == row->use)
      g_ptr_array_add (flags, (gpointer) &row->flag);
  return flags;
}

GPtrArray *
vc_command_flags (const VcCommand *command, VcUses uses)
{
  GPtrArray *flags = own_flags (command);
  for (gsize i = 0; i < G_N_ELEMENTS (common_flags); i++)
    g_ptr_array_extend_and_steal (flags, used_flags (common_flags[i].flags, uses));
  return flags;
}

static void
print_flags (const VcCommand *command, const char *title, const GPtrArray *flags)
{
  if (flags->len > 0)
    printf ("\n%s:\n", title);
  for (guint i = 0; i < flags->len; i++)
    {
      const VcFlag *flag = flags->pdata[i];
      const char letter[] = { '-', flag->letter, ',', '\0' };
      g_autofree char *form = g_strjoin (" ", flag->name, flag->value, NULL);
      printf ("  %3s --%-22s %s", flag->letter != 0 ? letter : "", form, flag->help);
      if (strcmp (flag->name, "format") == 0)
        {
          g_autofree char *formats = g_strjoinv (", ", (char **) vc_command_formats (command));
          printf (": %s", formats);
        }
      putchar ('\n');
    }
}

static void
print_program_help (void)
{
  puts ("usage: vendorctl COMMAND [FLAGS] [OPERANDS]\n"
        "       vendorctl --version");
  for (guint group = 0; group < G_N_ELEMENTS (group_titles); group++)
    {
      printf ("\n%s:\n", group_titles[group]);
      for (gsize i = 0; vc_commands[i] != NULL; i++)
        if (vc_commands[i]->group == group)
          printf ("  %-12s %s\n", vc_commands[i]->name, vc_commands[i]->summary);
    }
  puts ("\n`vendorctl COMMAND --help` shows a command's flags and an example.\n"
        "`man vendorctl` explains the words, such as recipe, pin and step.");
}

static void
print_command_help (const VcCommand *command)
{
  printf ("usage: vendorctl %s [FLAGS]%s%s\n\n%s.\n\nExample:\n", command->name,
          *command->operands != '\0' ? " " : "", command->operands, command->summary);
  g_auto (GStrv) calls = g_strsplit (command->example, "\n", -1);
  for (char **call = calls; *call != NULL; call++)
    printf ("  %s\n", *call);

  g_autoptr (GPtrArray) own = own_flags (command);
  print_flags (command, "Flags", own);
  for (gsize i = 0; i < G_N_ELEMENTS (common_flags); i++)
    {
      g_autoptr (GPtrArray) used = used_flags (common_flags[i].flags, command->uses);
      print_flags (command, common_flags[i].title, used);
    }
  printf ("\n`man vendorctl-%s` has the details.\n", command->name);
}

void
vc_command_help (const VcCommand *command)
{
  if (command == NULL)
    print_program_help ();
  else
    print_command_help (command);
}
