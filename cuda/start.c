/* Starts each device's engine once, and keeps the threads that nobody joins clear of the exit. */
#include "engine.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>

/* A device may have been full or busy, so a failure is not for ever. */
#define FAILURE_LIFE (10 * G_TIME_SPAN_SECOND)

typedef struct {
  int device;
  gboolean is_under_way;
  TkEngine *engine;
  GError *failure;
  gint64 failure_ends;
} Start;

static GMutex lock;
static GCond ended;
static GHashTable *starts;

static GRWLock exit_lock;
static gboolean is_exiting;

static void
prepare_exit (void)
{
  g_rw_lock_writer_lock (&exit_lock);
  is_exiting = TRUE;
  g_rw_lock_writer_unlock (&exit_lock);
}

/* The CUDA runtime tears itself down at the exit, under any call that is still in it. So the exit
 * waits for those who hold the lock that this returns. It is NULL once that is too late. */
static GRWLockReaderLocker *
hold_exit (void)
{
  GRWLockReaderLocker *locker = g_rw_lock_reader_locker_new (&exit_lock);

  if (is_exiting)
    g_clear_pointer (&locker, g_rw_lock_reader_locker_free);
  return locker;
}

/* The slow part of the start goes past the runtime, so that no exit need wait for it. Whatever
 * fails here fails again there, with a reason. */
static void
wake_driver (int number)
{
  void *driver = dlopen ("libcuda.so.1", RTLD_LAZY);
  CUresult (*init) (unsigned) = driver ? dlsym (driver, "cuInit") : NULL;
  CUresult (*get) (CUdevice *, int) = driver ? dlsym (driver, "cuDeviceGet") : NULL;
  CUresult (*retain) (CUcontext *, CUdevice) =
      driver ? dlsym (driver, "cuDevicePrimaryCtxRetain") : NULL;
  CUdevice device;
  CUcontext context;

  if (init && get && retain && init (0) == CUDA_SUCCESS && get (&device, number) == CUDA_SUCCESS)
    retain (&context, device);
}

static TkEngine *
make_engine (int device, GError **error)
{
  int version;

  (void) atexit (prepare_exit);
  wake_driver (device);

  g_autoptr (GRWLockReaderLocker) locker = hold_exit ();
  if (!locker) {
    tk_gpu_set_unusable (error, "the process is ending");
    return NULL;
  }
  /* The runtime's first call adds handlers of its own, and the one added last runs first. */
  (void) cudaDriverGetVersion (&version);
  (void) atexit (prepare_exit);
  return tk_engine_new (device, error);
}

static gpointer
run_start (gpointer data)
{
  Start *start = data;
  GError *failure = NULL;
  TkEngine *engine = make_engine (start->device, &failure);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  g_clear_error (&start->failure);
  *start = (Start){ start->device, FALSE, engine, failure, g_get_monotonic_time () + FAILURE_LIFE };
  g_cond_broadcast (&ended);
  return NULL;
}

static Start *
find_start_locked (int device)
{
  if (!starts)
    starts = g_hash_table_new (g_int_hash, g_int_equal);

  Start *start = g_hash_table_lookup (starts, &device);
  if (!start) {
    start = g_memdup2 (&(Start){ device }, sizeof *start);
    g_hash_table_add (starts, start);
  }
  return start;
}

static gboolean
is_over (const Start *start)
{
  return start->engine || g_get_monotonic_time () < start->failure_ends;
}

gboolean
tk_gpu_has_started (int device)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  return is_over (find_start_locked (device));
}

void
tk_gpu_start (int device)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  Start *start = find_start_locked (device);

  if (!is_over (start) && !start->is_under_way) {
    g_autoptr (GThread) thread = g_thread_try_new ("tk-cuda-start", run_start, start, NULL);

    start->is_under_way = thread != NULL;
  }
}

TkEngine *
tk_engine_get (int device, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  Start *start = find_start_locked (device);

  if (!is_over (start) && !start->is_under_way) {
    start->is_under_way = TRUE;
    g_mutex_unlock (&lock);
    run_start (start);
    g_mutex_lock (&lock);
  }
  while (start->is_under_way)
    g_cond_wait (&ended, &lock);
  if (!start->engine)
    g_propagate_error (error, g_error_copy (start->failure));
  return start->engine;
}

gpointer
tk_gpu_context (int device)
{
  if (!tk_engine_get (device, NULL) || cudaSetDevice (device) != cudaSuccess)
    return NULL;

  CUresult (*get_current) (CUcontext *) = tk_gpu_driver_function ("cuCtxGetCurrent");
  CUcontext context = NULL;
  return get_current && get_current (&context) == CUDA_SUCCESS ? context : NULL;
}

gboolean
tk_gpu_pin (int device, void *data, gsize size)
{
  g_autoptr (GRWLockReaderLocker) locker = hold_exit ();

  return locker && cudaSetDevice (device) == cudaSuccess &&
      cudaHostRegister (data, size, cudaHostRegisterPortable) == cudaSuccess;
}

void
tk_gpu_unpin (int device, void *data)
{
  g_autoptr (GRWLockReaderLocker) locker = hold_exit ();
  cudaError_t status = locker ? cudaSetDevice (device) : cudaErrorCudartUnloading;

  if (status == cudaSuccess)
    status = cudaHostUnregister (data);
  /* A context that has failed refuses, and will never read the pages again. */
  if (status != cudaSuccess)
    g_debug ("Pages stay registered with CUDA: %s", cudaGetErrorString (status));
}
