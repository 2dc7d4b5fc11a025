/* The JSON Schema of recipes, for editors. */
#pragma once

#include "base/json.h"

/* The schema checks one file on its own. Rules that need the whole recipe, with what it extends,
 * are only checked by the loader. */
json_t *vc_recipe_schema (void);
