/* What a vcpkg portfile does to its sources in one configuration. */
#pragma once

#include "tree/tree.h"

typedef struct
{
  const char *file; /* in the port's folder */
  guint line;
  char *location; /* an absolute path, or a URL */
  char *sha512;   /* of a URL */
} VcPortPatch;

typedef struct
{
  const char *file;
  guint line;
  char *folder;       /* stands for the place where vcpkg unpacks it */
  char *variable;     /* which holds that place, such as SOURCE_PATH */
  GStrv urls;         /* of its archive, or the one of its repository */
  char *sha512;       /* of an archive; else NULL */
  char *commit;       /* of a repository; else NULL */
  gboolean keeps_top; /* the top folder of the archive stays */
  GPtrArray *patches; /* VcPortPatches */
} VcPortSource;

/* Something that a recipe cannot say. */
typedef struct
{
  const char *file;
  guint line;
  char *text;
} VcPortLoss;

typedef struct
{
  GPtrArray *sources; /* VcPortSources */
  GPtrArray *losses;  /* VcPortLosses */
} VcPortReading;

/* The files of the port at @folder, with what the reading needs besides. */
VcTree *vc_port_open (const char *folder, GError **error);

/* @tree is that of @folder. @variables are those that vcpkg sets, such as FEATURES. */
VcPortReading *vc_port_read (VcTree *tree, const char *folder, GHashTable *variables,
                             GError **error);
void vc_port_reading_free (VcPortReading *reading);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcPortReading, vc_port_reading_free)
