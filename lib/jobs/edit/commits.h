/* `save --commits`: makes a package's steps match the commits in its folder's repository. */
#pragma once

#include "jobs/edit/save.h"
#include "package/owner.h"

/* The one folder among @all (VcEditeds) whose commits are to be saved. Borrowed. */
VcEdited *vc_commits_choose (const GPtrArray *all, GError **error);

/* Works out steps that match the commits, and checks that they give each commit's files. Then it
 * writes them through @owner, and fills in @saved. It writes nothing if the steps match already. */
gboolean vc_commits_record (const VcEdited *edited, VcOwner *owner, VcSaved *saved, GError **error);
