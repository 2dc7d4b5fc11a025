/* The sources and dependencies that a survey of a recipe goes through, loaded when first needed. */
#pragma once

#include "jobs/check/survey.h"
#include "package/dependency.h"

/* A pin with its targets. Variants share it, so that each archive is read once. */
typedef struct
{
  VcPin *pin;
  VcTarget *pinned;
  GPtrArray *targets; /* those of --against */
  VcDependencyBase *base;
} VcSite;

/* A source or a dependency in one variant. */
typedef struct VcUnit VcUnit;
struct VcUnit
{
  const VcSource *source;
  const VcDependency *entry;
  VcUnit *parent;
  guint position;
  char *options;
  gboolean is_parent;
  VcDependency *unlisted; /* its @entry, if the recipe has none */

  /* These are NULL until it is loaded. */
  const VcSite *site;
  GPtrArray *carried, *steps, *candidates; /* the last is the first two in one */
  VcTrial *trial;
  GPtrArray *outcomes; /* for each column, its target with the steps that applied */
};

/* A survey of a recipe, under way. */
typedef struct
{
  const VcSurvey *survey;
  GHashTable *aims;  /* from vc_survey_aims */
  GHashTable *sites; /* from vc_sites_new */
  GPtrArray *units;  /* of the variant at hand */
  guint column;
} VcWalk;

GHashTable *vc_sites_new (void);

/* A VcUnit for each source of @recipe, followed by one for each of its dependencies. */
GPtrArray *vc_units_list (const VcRecipe *recipe, const VcRecipe *defaults);

/* Adds one for a dependency of @parent that the recipe does not list. */
void vc_units_add_unlisted (GPtrArray *units, VcUnit *parent, const char *name);

const char *vc_unit_name (const VcUnit *unit);
const GPtrArray *vc_unit_steps (const VcUnit *unit);
/* A round for it, with no target yet. */
VcRound vc_unit_round (const VcUnit *unit);

/* Opens its pin and its targets, and reads its steps, unless that is done. */
gboolean vc_unit_load (VcWalk *walk, VcUnit *unit, GError **error);

/* The dependency of @unit that @parent declares, with nothing read of its `origin` yet. */
VcDependencyBase *vc_unit_locate (const VcWalk *walk, const VcUnit *unit, VcTree *parent,
                                  GError **error);
