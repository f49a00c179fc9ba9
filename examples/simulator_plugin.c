/* A plug-in that brings its own device: a simulated accelerator, whose memory
 * is a table of blocks. A handle is a block's number, and no address. */
#include <stdlib.h>
#include <string.h>
#include <tensorcheck/device.h>

enum { kMostBlocks = 64 };
static char* blocks[kMostBlocks];

static char* Resolve(tc_buffer buffer) {
  return blocks[(uintptr_t)buffer.handle] + buffer.offset;
}

static tc_device_status Open(tc_device_context* context) {
  context->uses_host_memory = 1;
  if (context->number == 0) return TC_DEVICE_OK;
  strncpy(context->message, "there is only device 0", context->message_size);
  return TC_DEVICE_ERROR;
}

static tc_device_status Allocate(tc_device_context* context, size_t bytes,
                                 void** handle) {
  (void)context;
  for (uintptr_t number = 0; number < kMostBlocks; ++number) {
    if (blocks[number] != NULL) continue;
    blocks[number] = malloc(bytes);
    *handle = (void*)number; /* NOLINT(performance-no-int-to-ptr) */
    return blocks[number] != NULL ? TC_DEVICE_OK : TC_DEVICE_FULL;
  }
  return TC_DEVICE_FULL;
}

static void Release(tc_device_context* context, void* handle) {
  (void)context;
  free(blocks[(uintptr_t)handle]);
  blocks[(uintptr_t)handle] = NULL;
}

static tc_device_status Upload(tc_device_context* context, tc_buffer to,
                               const void* from, size_t bytes) {
  (void)context;
  memcpy(Resolve(to), from, bytes);
  return TC_DEVICE_OK;
}

static tc_device_status Download(tc_device_context* context, void* to,
                                 tc_buffer from, size_t bytes) {
  (void)context;
  memcpy(to, Resolve(from), bytes);
  return TC_DEVICE_OK;
}

static tc_device_status Fill(tc_device_context* context, tc_buffer to,
                             uint8_t value, size_t bytes) {
  (void)context;
  memset(Resolve(to), value, bytes);
  return TC_DEVICE_OK;
}

/* This simulator has done its work by the time that a launch returns. */
static tc_device_status Wait(tc_device_context* context) {
  (void)context;
  return TC_DEVICE_OK;
}

const tc_device* tensorcheck_device_v1(size_t index) {
  static const tc_device kSimulator = {.struct_size = sizeof(tc_device),
                                       .name = "simulator",
                                       .type = kDLExtDev,
                                       .open = Open,
                                       .allocate = Allocate,
                                       .release = Release,
                                       .upload = Upload,
                                       .download = Download,
                                       .fill = Fill,
                                       .wait = Wait};
  return index == 0 ? &kSimulator : NULL;
}

static float* Elements(const DLTensor* tensor) {
  return (float*)Resolve((tc_buffer){tensor->data, tensor->byte_offset});
}

static tc_status Negate(const tc_call* call, void* user) {
  (void)user;
  const DLTensor* x = &call->inputs[0];
  const DLTensor* y = &call->outputs[0];
  for (int64_t i = 0; i < x->shape[0]; ++i)
    Elements(y)[i * y->strides[0]] = -Elements(x)[i * x->strides[0]];
  return TC_OK;
}

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  static const tc_kernel kNegate = {
      sizeof(tc_kernel),
      "simulator.negate",
      "negative",
      "{\"dtypes\": [\"f32\"], \"device\": \"simulator\", \"rank\": [1, 1],"
      " \"layouts\": [\"strided\", \"reversed\", \"strided_output\"]}",
      Negate,
      NULL};
  return index == 0 ? &kNegate : NULL;
}
