#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct
{
  gsize count;
  VcTask task;
  gpointer data;
  atomic_size_t next;
  pthread_mutex_t lock;
  GError *error;
  gsize failed;
} Work;

static void *
run_tasks (void *data)
{
  Work *work = data;
  for (gsize index; (index = atomic_fetch_add (&work->next, 1)) < work->count;)
    {
      g_autoptr (GError) error = NULL;
      if (work->task (index, work->data, &error))
        continue;
      atomic_store (&work->next, work->count);
      pthread_mutex_lock (&work->lock);
      if (index < work->failed)
        {
          g_clear_error (&work->error);
          work->error = g_steal_pointer (&error);
          work->failed = index;
        }
      pthread_mutex_unlock (&work->lock);
    }
  return NULL;
}

gboolean
vc_parallel (gsize count, guint jobs, VcTask task, gpointer data, GError **error)
{
  Work work = { count, task, data, 0, PTHREAD_MUTEX_INITIALIZER, NULL, count };
  g_autofree pthread_t *threads = g_new (pthread_t, MAX (jobs, 1));
  gsize started = 0;
  while (started + 1 < MIN (count, jobs)
         && pthread_create (&threads[started], NULL, run_tasks, &work) == 0)
    started++;
  run_tasks (&work);
  while (started > 0)
    pthread_join (threads[--started], NULL);

  if (work.error != NULL)
    g_propagate_error (error, work.error);
  return work.failed == count;
}
