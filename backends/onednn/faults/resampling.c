// A fault of oneDNN 3.13, shown without tensorcheck: resizing one pixel leaves
// the output unwritten, or writes past it. Exits 1 if the fault is gone.
#include <oneapi/dnnl/dnnl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { kRoom = 32, kUnwritten = -1, kSkipped = 77 };

static void Check(dnnl_status_t status) {
  if (status != dnnl_success) abort();
}

// Resizes [1, channels, 1] to the same shape, which should be a copy.
static bool IsCopied(dnnl_engine_t engine, dnnl_stream_t stream, int channels) {
  float x[kRoom];
  float y[kRoom];
  for (int i = 0; i < kRoom; ++i) {
    x[i] = (float)i;
    y[i] = kUnwritten;
  }
  const dnnl_dims_t dims = {1, channels, 1};
  dnnl_memory_desc_t desc = NULL;
  dnnl_primitive_desc_t plan = NULL;
  dnnl_primitive_t resize = NULL;
  dnnl_exec_arg_t arguments[] = {{DNNL_ARG_SRC, NULL}, {DNNL_ARG_DST, NULL}};
  Check(dnnl_memory_desc_create_with_tag(&desc, 3, dims, dnnl_f32, dnnl_ncw));
  Check(dnnl_resampling_forward_primitive_desc_create(
      &plan, engine, dnnl_forward_inference, dnnl_resampling_nearest, NULL,
      desc, desc, NULL));
  Check(dnnl_primitive_create(&resize, plan));
  Check(dnnl_memory_create(&arguments[0].memory, desc, engine, x));
  Check(dnnl_memory_create(&arguments[1].memory, desc, engine, y));
  Check(dnnl_primitive_execute(resize, stream, 2, arguments));
  Check(dnnl_stream_wait(stream));

  bool is_copied = true;
  for (int i = 0; i < kRoom; ++i) {
    const float right = i < channels ? x[i] : (float)kUnwritten;
    if (y[i] == right) continue;
    printf("with %d channels, y[%d] is %s\n", channels, i,
           i < channels ? "not written" : "written");
    is_copied = false;
  }
  return is_copied;
}

int main(void) {
  if (dnnl_get_effective_cpu_isa() != dnnl_cpu_isa_avx2) return kSkipped;
  dnnl_engine_t engine = NULL;
  dnnl_stream_t stream = NULL;
  Check(dnnl_engine_create(&engine, dnnl_cpu, 0));
  Check(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
  return IsCopied(engine, stream, 2) || IsCopied(engine, stream, 8);
}
