/* Moving a pin in a recipe: its version, URLs, hash, top folder, commit and ref. */
#pragma once

#include "jobs/check/survey.h"
#include "recipe/edit.h"

/* Moves @pin, of @round's source or dependency, to the TARGET @text, or to the version @text.
 * Gives the target, whose tree is what `apply` will start from. *@again becomes a TARGET that means
 * the same later and from any folder. */
VcTarget *vc_repin (VcRecipeEdit *edit, const VcRound *round, VcPin *pin, const char *text,
                    char **again, GError **error);
