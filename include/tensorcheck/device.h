/* The C ABI through which a plug-in brings a device of its own.
 *
 * A kernel whose contract names the device gets its tensors in that device's
 * memory. tensorcheck lays them out, guards them and copies them, through this
 * table. Only worker processes call it, and each opens its device once. There
 * is no function to close one, since a worker may be killed at any time. */
#ifndef TENSORCHECK_DEVICE_H_
#define TENSORCHECK_DEVICE_H_

#include <tensorcheck/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tc_device_status {
  TC_DEVICE_OK = 0,
  TC_DEVICE_ABSENT =
      1,              /* From open: there is no driver, or no device at all. */
  TC_DEVICE_FULL = 2, /* There is not the memory. */
  TC_DEVICE_ERROR = 3 /* Anything else. */
} tc_device_status;

/* One opened device. Every function of the table gets the same one. */
typedef struct tc_device_context {
  size_t struct_size;
  int32_t number; /* Which of the machine's devices, from 0. */
  void* state;    /* For the table's own use. It starts as NULL. */
  void* stream;   /* What open puts here, kernels get as tc_call.stream. */
  char* message;  /* Room for a NUL-terminated reason beside a status. */
  size_t message_size;
  /* In bytes, what a tensor's offset is a multiple of, unless its contract
   * allows "unaligned". It starts as 256, and open may set a higher power of 2.
   */
  size_t alignment;
  /* open sets this if allocations take the host's memory, as a simulator's do.
   */
  int32_t uses_host_memory;
} tc_device_context;

typedef struct tc_device {
  size_t struct_size;
  const char* name; /* What a contract gives as "device". */
  int32_t type;     /* The DLDeviceType that its tensors are to have. */
  /* If this is 0, a tensor's data is its buffer's handle, and byte_offset says
   * where element (0, ..., 0) lies. Otherwise a handle is an address, and a
   * tensor's data is the sum of the two. */
  int32_t handles_are_addresses;

  tc_device_status (*open)(tc_device_context* context);
  /* bytes is never 0. The memory is taken to have the context's alignment. */
  tc_device_status (*allocate)(tc_device_context* context, size_t bytes,
                               void** handle);
  void (*release)(tc_device_context* context, void* handle);
  /* These three take any offset, and any count but 0. A copy must be done with
   * the host's memory when it returns. */
  tc_device_status (*upload)(tc_device_context* context, tc_buffer to,
                             const void* from, size_t bytes);
  tc_device_status (*download)(tc_device_context* context, void* to,
                               tc_buffer from, size_t bytes);
  tc_device_status (*fill)(tc_device_context* context, tc_buffer to,
                           uint8_t value, size_t bytes);
  /* Returns once all work is done. It is called before and after each call of
   * a kernel. After one, TC_DEVICE_ERROR is a crash of that kernel. */
  tc_device_status (*wait)(tc_device_context* context);

  /* Optional. The bytes that can be allocated now, which workers share out, or
   * SIZE_MAX if that is not known. */
  size_t (*free_bytes)(tc_device_context* context);
  /* Optional, and ended by NULL. A kernel's failure whose message holds one of
   * these is the machine's fault, so it ends the run and is not a finding. */
  const char* const* machine_errors;
} tc_device;

/* Returns the device at index, or NULL past the last one. Like the listing of
 * kernels, this must not start a device. */
__attribute__((visibility("default"))) const tc_device* tensorcheck_device_v1(
    size_t index);

#ifdef __cplusplus
}
#endif

#endif /* TENSORCHECK_DEVICE_H_ */
