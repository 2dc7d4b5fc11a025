/* The command table. It drives parsing, --help and the completions. */
#pragma once

#include <glib.h>

typedef struct VcCall VcCall;

/* A list of flags ends with an empty row. */
typedef struct
{
  const char *name;
  char letter;       /* 0 for none */
  const char *value; /* what it takes, such as "DIR"; NULL for a switch */
  const char *help;
} VcFlag;

#define VC_FLAG_OUTPUT                                                                             \
  {                                                                                                \
    "output", 'o', "DIR", "the folder that holds the trees (default: .)"                           \
  }

/* These narrow what CMake files declare to one configuration. */
#define VC_FLAG_DEFINE                                                                             \
  {                                                                                                \
    "define", 'D', "NAME=VALUE", "read one CMake configuration, with this setting; repeatable"     \
  }
#define VC_FLAG_PRESET                                                                             \
  {                                                                                                \
    "preset", 0, "NAME", "read the CMake configuration of this preset"                             \
  }

#define VC_ANY_OPERANDS G_MAXUINT

/* The headings under which `vendorctl --help` lists the commands, in its order. */
typedef enum
{
  VC_GROUP_UPDATE,
  VC_GROUP_PATCH,
  VC_GROUP_REBASE,
  VC_GROUP_RECIPE,
  VC_GROUP_OFFLINE,
  VC_GROUP_OTHER_TOOLS,
} VcCommandGroup;

/* Every command accepts every common flag, so that a script can pass the same ones to all. These
 * say which of them have an effect on a command. Its help and its completions show only those. */
typedef enum
{
  VC_USES_SET = 1 << 0,     /* --set and --source */
  VC_USES_RECIPE = 1 << 1,  /* --only and --allow-read */
  VC_USES_HISTORY = 1 << 2, /* --upstream */
  VC_USES_REGISTRY = 1 << 3,
  VC_USES_NETWORK = 1 << 4, /* --offline, --mirror, --rewrite and --verbose */
  VC_USES_CACHE = 1 << 5,
  VC_USES_JOBS = 1 << 6,
  VC_USES_FORMAT = 1 << 7,
  VC_USES_QUIET = 1 << 8,
  VC_USES_COLOR = 1 << 9,    /* its results have colours */
  VC_USES_FOLDER = 1 << 10,  /* --chdir */
  VC_USES_VERSION = 1 << 11, /* --version, which only the program's own help shows */
  VC_USES_ALL = (1 << 12) - 1,

  /* A command that downloads. */
  VC_USES_DOWNLOADS = VC_USES_NETWORK | VC_USES_CACHE | VC_USES_JOBS | VC_USES_FORMAT
                      | VC_USES_QUIET | VC_USES_FOLDER,
  /* One that also opens the sources of a recipe, or the dependencies of a checkout. */
  VC_USES_PACKAGES
  = VC_USES_DOWNLOADS | VC_USES_SET | VC_USES_RECIPE | VC_USES_HISTORY | VC_USES_REGISTRY,
} VcUses;

typedef struct
{
  const char *name;
  const char *operands; /* as the usage line shows them */
  const char *summary;
  const char *example; /* one call a line */
  VcCommandGroup group;
  const VcFlag *flags; /* besides the common ones; may be NULL */
  VcUses uses;
  guint min_operands, max_operands;
  const char *const *formats; /* for --format; NULL for text and json */
  /* FALSE with no error means that the answer is no: exit 1. */
  gboolean (*run) (VcCall *call, GError **error);
} VcCommand;

#define ROW(name) extern const VcCommand vc_command_##name;
#include "commands.inc"
#undef ROW

extern const VcCommand *const vc_commands[]; /* ends with NULL */

const VcCommand *vc_command_find (const char *name, GError **error);
const char *const *vc_command_formats (const VcCommand *command);

/* The VcFlags of @command, which may be NULL, and then the common ones that @uses picks. */
GPtrArray *vc_command_flags (const VcCommand *command, VcUses uses);

/* Prints the help of @command, or of the program if it is NULL. */
void vc_command_help (const VcCommand *command);
