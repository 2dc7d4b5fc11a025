/* One download of a source's build, ready for the steps that a recipe gives it. */
#pragma once

#include "package/declared.h"

typedef struct
{
  VcDeps *deps;
  const VcDeclaration *declaration; /* in @deps */
  const VcDependency *entry;        /* the recipe's; NULL if it has none for this name */
  VcTree *parent;                   /* the source's tree, after `pin` and `drop_patches` */
  VcTree *origin;                   /* the download at that pin */
  VcTree *tree;                     /* @origin with the carried patches: the steps run on this */
  VcStepScope scope;
  VcUpstream upstream; /* these two hold the strings of @scope */
  char *name;
} VcDependencyBase;

/* @parent is @source's tree after its steps; it is not changed. Where several declarations have
 * @name, this is the first. */
VcDependencyBase *vc_dependency_base (const VcContext *context, const VcSource *source,
                                      VcTree *parent, const char *name, GError **error);
/* The same without @origin and @tree, so that nothing is fetched but a new pin. */
VcDependencyBase *vc_dependency_locate (const VcContext *context, const VcSource *source,
                                        VcTree *parent, const char *name, GError **error);
void vc_dependency_base_free (VcDependencyBase *base);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcDependencyBase, vc_dependency_base_free)
