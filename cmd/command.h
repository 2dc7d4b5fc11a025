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

typedef struct
{
  const char *name;
  const char *operands; /* as the usage line shows them */
  const char *summary;
  const VcFlag *flags; /* besides the common ones; may be NULL */
  guint min_operands, max_operands;
  const char *const *formats; /* for --format; NULL for text and json */
  /* FALSE with no error means that the answer is no: exit 1. */
  gboolean (*run) (VcCall *call, GError **error);
} VcCommand;

#define ROW(name) extern const VcCommand vc_command_##name;
#include "commands.inc"
#undef ROW

extern const VcCommand *const vc_commands[]; /* ends with NULL */
extern const VcFlag vc_common_flags[];

const VcCommand *vc_command_find (const char *name, GError **error);
const char *const *vc_command_formats (const VcCommand *command);

/* Prints the help of @command, or of the program if it is NULL. */
void vc_command_help (const VcCommand *command);
