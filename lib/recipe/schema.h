/* The JSON Schema of recipes, for editors. */
#pragma once

#include "base/json.h"

/* It allows what the loader allows in one file; what needs the whole recipe is left to the loader.
 */
json_t *vc_recipe_schema (void);
