/* Each task has a thread, but only to have a stack of its own. */
#include "base/together.h"

#include <pthread.h>

typedef struct Task Task;

typedef struct
{
  VcTurnTaker run;
  gpointer data;
  pthread_mutex_t lock;
  pthread_cond_t turn_ended;
  Task *running; /* NULL while it is the turn of vc_together itself */
  gboolean giving_up;
} Group;

struct Task
{
  Group *group;
  gsize index;
  pthread_t thread;
  gboolean has_thread; /* from its first turn on */
  pthread_cond_t turn_came;
  const VcService *service; /* the one that it waits for */
  VcRequest *request;
  gboolean ended;
};

/* The Task of this thread, or NULL. */
static _Thread_local Task *own_task;

static void
wait_for_turn (Task *task)
{
  Group *group = task->group;
  pthread_mutex_lock (&group->lock);
  while (group->running != task)
    pthread_cond_wait (&task->turn_came, &group->lock);
  pthread_mutex_unlock (&group->lock);
}

static void
end_turn (Group *group)
{
  pthread_mutex_lock (&group->lock);
  group->running = NULL;
  pthread_cond_signal (&group->turn_ended);
  pthread_mutex_unlock (&group->lock);
}

static gpointer
run_task (gpointer data)
{
  Task *task = data;
  Group *group = task->group;
  own_task = task;
  wait_for_turn (task);
  if (!group->run (task->index, group->data))
    group->giving_up = TRUE;
  task->ended = TRUE;
  end_turn (group);
  return NULL;
}

/* Lets @task run until it asks for something or ends. */
static void
give_turn (Task *task)
{
  Group *group = task->group;
  if (!task->has_thread && !group->giving_up)
    task->has_thread = pthread_create (&task->thread, NULL, run_task, task) == 0;
  if (!task->has_thread)
    {
      group->giving_up = task->ended = TRUE;
      return;
    }
  pthread_mutex_lock (&group->lock);
  group->running = task;
  pthread_cond_signal (&task->turn_came);
  while (group->running != NULL)
    pthread_cond_wait (&group->turn_ended, &group->lock);
  pthread_mutex_unlock (&group->lock);
}

/* The most urgent service that a task waits for; NULL if all have ended. */
static const VcService *
next_service (const Task *tasks, gsize count)
{
  const VcService *next = NULL;
  for (const Task *task = tasks; task < tasks + count; task++)
    if (!task->ended && (next == NULL || task->service->urgency > next->urgency))
      next = task->service;
  return next;
}

static gboolean
serve (const VcService *service, const Task *tasks, gsize count)
{
  g_autoptr (GPtrArray) requests = g_ptr_array_new ();
  for (const Task *task = tasks; task < tasks + count; task++)
    if (!task->ended && task->service == service)
      g_ptr_array_add (requests, task->request);
  return service->serve (requests);
}

gboolean
vc_together (gsize count, VcTurnTaker run, gpointer data)
{
  Group group = { .run = run, .data = data };
  pthread_mutex_init (&group.lock, NULL);
  pthread_cond_init (&group.turn_ended, NULL);
  g_autofree Task *tasks = g_new (Task, count);
  for (gsize i = 0; i < count; i++)
    {
      tasks[i] = (Task){ .group = &group, .index = i };
      pthread_cond_init (&tasks[i].turn_came, NULL);
      give_turn (&tasks[i]);
    }

  for (const VcService *service; (service = next_service (tasks, count)) != NULL;)
    {
      if (!group.giving_up && !serve (service, tasks, count))
        group.giving_up = TRUE;
      for (Task *task = tasks; task < tasks + count; task++)
        if (!task->ended && (task->request->answered || group.giving_up))
          give_turn (task);
    }

  for (Task *task = tasks; task < tasks + count; task++)
    {
      if (task->has_thread)
        pthread_join (task->thread, NULL);
      pthread_cond_destroy (&task->turn_came);
    }
  pthread_cond_destroy (&group.turn_ended);
  pthread_mutex_destroy (&group.lock);
  return !group.giving_up;
}

gboolean
vc_together_ask (const VcService *service, VcRequest *request)
{
  Task *task = own_task;
  if (task == NULL)
    {
      g_autoptr (GPtrArray) requests = g_ptr_array_new ();
      g_ptr_array_add (requests, request);
      return service->serve (requests);
    }
  if (!task->group->giving_up)
    {
      task->service = service;
      task->request = request;
      end_turn (task->group);
      wait_for_turn (task);
    }
  return request->answered;
}
