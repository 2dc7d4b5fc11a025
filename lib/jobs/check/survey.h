/* Goes through a recipe's sources and dependencies, in each variant and against each target, and
 * hands each such round to `check` or `rebase`. */
#pragma once

#include "jobs/check/judge.h"

typedef struct
{
  const VcSource *source;    /* NULL without a recipe */
  const VcDependency *entry; /* NULL for the source's own steps, and without a recipe */
  guint position;            /* of the source or dependency; the same in each variant */
  guint column;              /* which of its targets */
  const char *label;         /* of that target */
  const char *options;       /* the settings that differ from the defaults, or NULL */
  gboolean moved;            /* its tree is not the pinned one */
  VcJudge *judge;            /* NULL if there is a @failure */
  const GError *failure;     /* why the parent's target has no tree for this dependency */
} VcRound;

typedef struct
{
  const VcContext *context;
  char *const *against;   /* each "[NAME=]TARGET"; may be NULL */
  gboolean affected_only; /* leave out what no target has a bearing on */
  /* Optional, in place of vc_target_open. @round has no label or judge yet. */
  VcTarget *(*open) (const VcRound *round, VcPin *pin, const char *text, gpointer data,
                     GError **error);
  /* If there are targets, it must judge and settle every candidate. */
  gboolean (*visit) (const VcRound *round, gpointer data, GError **error);
  gpointer data;
  const char *only; /* the one dependency to visit, or NULL for everything */
} VcSurvey;

/* Does the recipe change this dependency? Others are only visited if a target names them. */
gboolean vc_survey_changes (const VcDependency *entry);

/* Tells a step apart within a recipe, whatever the variant. Keys sort in recipe order. With @step
 * NULL, it is the carried patch at @index. */
char *vc_round_key (const VcRound *round, const VcStep *step, guint index);
/* A tree that owns such keys. */
GTree *vc_round_tree_new (GDestroyNotify free_value);

/* Fills in whose result @result is, and against what. */
void vc_round_label (const VcRound *round, VcStepResult *result);

/* @variants are VcRecipes, the defaults first. */
gboolean vc_survey_recipe (const VcSurvey *survey, const GPtrArray *variants, GError **error);

/* For the patches that the build files in @folder carry. With targets, it takes the dependencies
 * that they name; else those in @only, or all. */
gboolean vc_survey_tree (const VcSurvey *survey, const char *folder, char *const *only,
                         GError **error);

/* The rest is what those two share. */

/* Maps each name in @survey's `against` to a list of its targets. @names lists those that it may
 * use. A target without a name goes to @sole, if that is not NULL. */
GHashTable *vc_survey_aims (const VcSurvey *survey, const GPtrArray *names, const char *sole,
                            GError **error);

/* Makes a judge for @round, and visits. */
gboolean vc_survey_visit (const VcSurvey *survey, VcRound *round, VcTrial *trial,
                          const VcTarget *target, const VcOthers *others, VcTree **outcome,
                          GError **error);

/* Adds a VcCandidate for each patch that @declaration carries. Reports point into @folder, which
 * holds @declarer, or if that is NULL at @node. */
gboolean vc_survey_add_carried (GPtrArray *candidates, const VcPin *pin, VcTree *declarer,
                                const char *folder, const VcNode *node, GError **error);

/* Puts the files that the build adds before its patches on top of *@tree. */
gboolean vc_survey_add_files (const VcPin *pin, VcTree *declarer, VcTree **tree, GError **error);
