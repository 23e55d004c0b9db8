/* Each context has a default stream of its own, and GStreamer's elements may bring their own
 * context. Only the driver can name that one, so this goes past the runtime. */
#include "producer.h"

#include "device.h"

#include <cuda.h>

typedef struct {
  CUresult (*get_attribute) (void *value, CUpointer_attribute attribute, CUdeviceptr memory);
  CUresult (*push_context) (CUcontext context);
  CUresult (*pop_context) (CUcontext *context);
  CUresult (*create_event) (CUevent *event, unsigned flags);
  CUresult (*record_event) (CUevent event, CUstream stream);
  CUresult (*destroy_event) (CUevent event);
} Driver;

/* NULL if a function is missing. */
static const Driver *
get_driver (void)
{
  static Driver driver;
  static gsize looked;

  if (g_once_init_enter (&looked)) {
    driver.get_attribute = tk_gpu_driver_function ("cuPointerGetAttribute");
    driver.push_context = tk_gpu_driver_function ("cuCtxPushCurrent");
    driver.pop_context = tk_gpu_driver_function ("cuCtxPopCurrent");
    driver.create_event = tk_gpu_driver_function ("cuEventCreate");
    driver.record_event = tk_gpu_driver_function ("cuEventRecord");
    driver.destroy_event = tk_gpu_driver_function ("cuEventDestroy");
    g_once_init_leave (&looked, TRUE);
  }
  return driver.get_attribute && driver.push_context && driver.pop_context && driver.create_event &&
          driver.record_event && driver.destroy_event
      ? &driver
      : NULL;
}

/* Memory from a pool belongs to no context, and is taken for the current one's. */
static CUresult
mark_default_stream (const Driver *driver, const void *memory, CUevent *event)
{
  CUcontext owner = NULL;

  if (driver->get_attribute (&owner, CU_POINTER_ATTRIBUTE_CONTEXT, (CUdeviceptr) memory) !=
      CUDA_SUCCESS)
    owner = NULL;

  CUresult status = owner ? driver->push_context (owner) : CUDA_SUCCESS;
  if (status != CUDA_SUCCESS)
    return status;

  status = driver->create_event (event, CU_EVENT_DISABLE_TIMING);
  if (status == CUDA_SUCCESS)
    status = driver->record_event (*event, CU_STREAM_LEGACY);
  if (owner)
    driver->pop_context (&owner);
  return status;
}

cudaError_t
tk_gpu_follow_producer (cudaStream_t stream, const void *memory)
{
  const Driver *driver = get_driver ();
  CUevent event = NULL;

  if (!driver)
    return cudaErrorInsufficientDriver;

  /* The runtime and the driver give their errors the same numbers. */
  cudaError_t status = (cudaError_t) mark_default_stream (driver, memory, &event);
  if (status == cudaSuccess)
    status = cudaStreamWaitEvent (stream, event, 0);
  if (event)
    driver->destroy_event (event);
  return status;
}
