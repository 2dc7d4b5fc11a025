/* Shell completions, written from the command table. */
#include "base/error.h"
#include "base/json.h"
#include "call.h"
#include "patch/verdict.h"

#include <stdio.h>
#include <string.h>

#define RECIPES "$(\"$program\" list 2>/dev/null | cut -d' ' -f1)"

/* The words, with spaces between, of a @form that starts like "add|verify" or "[clean]"; else NULL.
 */
static char *
choices_in (const char *form)
{
  form += *form == '[';
  g_autofree char *first = g_strndup (form, strcspn (form, " ]"));
  return g_ascii_islower (*first) ? g_strdelimit (g_steal_pointer (&first), "|", ' ') : NULL;
}

/* The words that @flag takes; NULL if it takes a path, or anything. */
static char *
flag_choices (const VcCommand *command, const VcFlag *flag)
{
  if (strcmp (flag->name, "format") == 0)
    return g_strjoinv (" ", (char **) vc_command_formats (command));
  if (strcmp (flag->name, "fail-on") == 0)
    {
      GString *words = g_string_new ("none");
      for (guint verdict = 0; verdict < VC_VERDICT_COUNT; verdict++)
        g_string_append_printf (words, " %s", vc_verdict_name (verdict));
      return g_string_free (words, FALSE);
    }
  return choices_in (strcmp (flag->name, "color") == 0 ? "auto|always|never" : flag->value);
}

static void
bash_command (GString *out, const VcCommand *command)
{
  g_autoptr (GPtrArray) flags = vc_command_flags (command, command->uses);
  g_autoptr (GString) names = g_string_new (NULL);
  g_autoptr (GString) others = g_string_new (NULL);
  g_string_append_printf (out, "  %s)\n    case $previous in\n", command->name);
  for (guint i = 0; i < flags->len; i++)
    {
      const VcFlag *flag = flags->pdata[i];
      const char letter[] = { '|', '-', flag->letter, '\0' };
      g_autofree char *forms
          = g_strconcat ("--", flag->name, flag->letter != 0 ? letter : "", NULL);
      g_autofree char *choices = flag->value != NULL ? flag_choices (command, flag) : NULL;
      g_string_append_printf (names, " --%s", flag->name);
      if (choices != NULL)
        g_string_append_printf (out, "    %s) words='%s' ;;\n", forms, choices);
      else if (flag->value != NULL)
        g_string_append_printf (others, "%s%s", others->len > 0 ? "|" : "", forms);
    }
  g_autofree char *actions = choices_in (command->operands);
  if (others->len > 0)
    g_string_append_printf (out, "    %s) return ;;\n", others->str);
  g_string_append_printf (out, "    *)\n      flags='%s'\n", names->str + 1);
  if (strstr (command->operands, "RECIPE") != NULL)
    g_string_append (out, "      words=" RECIPES " files=yes\n");
  if (actions != NULL)
    g_string_append_printf (out, "      [[ $previous != %s ]] || words='%s' files=\n",
                            command->name, actions);
  g_string_append (out, "      ;;\n    esac\n    ;;\n");
}

static void
write_bash (GString *out)
{
  g_string_append (out, "_vendorctl() {\n  local commands='");
  for (gsize i = 0; vc_commands[i] != NULL; i++)
    g_string_append_printf (out, "%s%s", i > 0 ? " " : "", vc_commands[i]->name);
  g_string_append (
      out,
      "'\n"
      "  local program=${COMP_WORDS[0]} current=${COMP_WORDS[COMP_CWORD]}\n"
      "  local previous=${COMP_WORDS[COMP_CWORD-1]} command='' flags='' words='' files='' word\n"
      "  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD-2]}\n"
      "  [[ $current != = ]] || current=\n"
      "  for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
      "    [[ $command || \" $commands \" != *\" $word \"* ]] || command=$word\n"
      "  done\n"
      "  COMPREPLY=()\n"
      "  case $command in\n"
      "  '') words=$commands flags='--help --version' ;;\n");
  for (gsize i = 0; vc_commands[i] != NULL; i++)
    bash_command (out, vc_commands[i]);
  /* `compgen -W` would expand a recipe's name, which is a stranger's text. */
  g_string_append (
      out,
      "  esac\n"
      "  [[ $current != -* ]] || words=$flags files=\n"
      "  while read -r word; do\n"
      "    [[ $word != \"$current\"?* && $word != \"${current:- }\" ]] || COMPREPLY+=(\"$word\")\n"
      "  done <<<\"${words// /$'\\n'}\"\n"
      "  [[ $files ]] || return 0\n"
      "  compopt -o filenames 2>/dev/null\n"
      "  mapfile -t -O \"${#COMPREPLY[@]}\" COMPREPLY < <(compgen -f -- \"$current\")\n"
      "}\n"
      "complete -o default -F _vendorctl vendorctl\n");
}

/* Adds one word for _arguments or _describe: @before, @text made plain, and @after. */
static void
zsh_word (GString *out, const char *before, const char *text, const char *after)
{
  g_autoptr (GString) word = g_string_new (before);
  for (; *text != '\0'; text++)
    g_string_append_c (g_string_append (word, strchr ("[]:\\", *text) != NULL ? "\\" : ""), *text);
  g_autofree char *quoted = g_shell_quote (g_string_append (word, after)->str);
  g_string_append_printf (out, " \\\n      %s", quoted);
}

static void
zsh_flag (GString *out, const VcCommand *command, const VcFlag *flag)
{
  g_autofree char *choices = flag->value != NULL ? flag_choices (command, flag) : NULL;
  g_autofree char *value = NULL;
  if (choices != NULL)
    value = g_strdup_printf ("]:%s:(%s)", flag->name, choices);
  else if (flag->value != NULL)
    value = g_strdup_printf ("]:%s:_files%s", flag->name,
                             strcmp (flag->value, "DIR") == 0 ? " -/" : "");
  g_autofree char *name = g_strdup_printf ("*--%s%s[", flag->name, value != NULL ? "=" : "");
  g_autofree char *letter = g_strdup_printf ("*-%c%s[", flag->letter, value != NULL ? "+" : "");
  zsh_word (out, name, flag->help, value != NULL ? value : "]");
  if (flag->letter != 0)
    zsh_word (out, letter, flag->help, value != NULL ? value : "]");
}

static void
zsh_command (GString *out, const VcCommand *command)
{
  g_string_append_printf (out, "  %s)\n    _arguments -s -S", command->name);
  g_autoptr (GPtrArray) flags = vc_command_flags (command, command->uses);
  for (guint i = 0; i < flags->len; i++)
    zsh_flag (out, command, flags->pdata[i]);
  g_autofree char *actions = choices_in (command->operands);
  if (actions != NULL)
    zsh_word (out, "1:choice:(", actions, ")");
  if (command->max_operands > (actions != NULL))
    zsh_word (out, "*:operand:",
              strstr (command->operands, "RECIPE") != NULL ? "_vendorctl_recipes" : "_files", "");
  g_string_append (out, "\n    ;;\n");
}

static void
write_zsh (GString *out)
{
  g_string_append (out, "#compdef vendorctl\n\n"
                        "_vendorctl_recipes() {\n"
                        "  compadd -- ${(f)\"" RECIPES "\"}\n"
                        "  _files\n"
                        "}\n\n"
                        "_vendorctl() {\n"
                        "  local program=$words[1]\n"
                        "  local -a known=(");
  for (gsize i = 0; vc_commands[i] != NULL; i++)
    {
      g_autofree char *name = g_strconcat (vc_commands[i]->name, ":", NULL);
      zsh_word (out, name, vc_commands[i]->summary, "");
    }
  g_string_append (out, ")\n"
                        "  local -a names=(${known%%:*})\n"
                        "  local at=${words[(i)(${(j:|:)names})]}\n"
                        "  if ((at >= CURRENT)); then\n"
                        "    _describe command known\n"
                        "    return\n"
                        "  fi\n"
                        "  shift $((at - 1)) words\n"
                        "  ((CURRENT -= at - 1))\n"
                        "  case $words[1] in\n");
  for (gsize i = 0; vc_commands[i] != NULL; i++)
    zsh_command (out, vc_commands[i]);
  g_string_append (out, "  esac\n}\n\n"
                        "if [[ $funcstack[1] == _vendorctl ]]; then\n"
                        "  _vendorctl \"$@\"\n"
                        "else\n"
                        "  compdef _vendorctl vendorctl\n"
                        "fi\n");
}

static gboolean
run (VcCall *call, GError **error)
{
  const char *shell = call->operands[0];
  if (strcmp (shell, "bash") != 0 && strcmp (shell, "zsh") != 0)
    {
      vc_error_set (error, VC_ERROR_INVALID, "there are no completions for \"%s\"", shell);
      vc_error_hint (error, "name bash or zsh");
      return FALSE;
    }
  g_autoptr (GString) script = g_string_new (NULL);
  (strcmp (shell, "bash") == 0 ? write_bash : write_zsh) (script);
  g_autoptr (json_t) json = json_pack ("{ss ss}", "shell", shell, "script", script->str);
  g_autofree char *text = call->json ? vc_json_dump (json) : g_strdup (script->str);
  fputs (text, stdout);
  return TRUE;
}

const VcCommand vc_command_completions = {
  .name = "completions",
  .operands = "bash|zsh",
  .summary = "Print a shell's completion script",
  .example = "vendorctl completions bash > vendorctl.bash",
  .group = VC_GROUP_OTHER_TOOLS,
  .uses = VC_USES_FORMAT,
  .min_operands = 1,
  .max_operands = 1,
  .run = run,
};
