// The engine's memory, as frameworks can take it without a copy.
#include <nanobind/stl/optional.h>

#include <algorithm>
#include <map>
#include <memory>
#include <span>

#include "corpus/case_file.h"
#include "kernel/cuda_device.h"
#include "kernel/guarded.h"
#include "ops/core/validate.h"
#include "ops/formula/stored_ops.h"
#include "python/engine/bindings.h"
#include "tensor/layout.h"
#include "tensor/packed/nibbles.h"

namespace tc::python {
namespace {

struct Buffer {
  void* data;
  DLDevice device;
  DType dtype;
  Shape shape;
  Ints strides;
  std::shared_ptr<GuardedBuffer> owner = {};  // Unless a call lends it.
};

struct ExportedBuffer {
  Buffer buffer;
  DLManagedTensor managed = {};
};

constexpr char kUnusedCapsule[] = "dltensor";

Buffer AsPackedBytes(Buffer buffer) {
  buffer.dtype = u8;
  buffer.shape = PackedShape(buffer.shape);
  buffer.strides = DenseStrides(buffer.shape);
  return buffer;
}

// Some frameworks know fp8 only by a cast of bytes, and some refuse any
// strides.
nb::object Capsule(const Buffer& buffer, bool as_bits, bool with_strides) {
  if (as_bits && IsPacked(buffer.dtype))
    return Capsule(AsPackedBytes(buffer), as_bits, with_strides);
  auto* lent = new ExportedBuffer{buffer};
  const DTypeInfo& info = Info(buffer.dtype);
  lent->managed = {
      .dl_tensor = {.data = buffer.data,
                    .device = buffer.device,
                    .ndim = static_cast<int>(buffer.shape.size()),
                    .dtype = {as_bits ? uint8_t{kDLUInt} : info.dlpack_code,
                              static_cast<uint8_t>(Width(buffer.dtype)), 1},
                    .shape = lent->buffer.shape.data(),
                    .strides =
                        with_strides ? lent->buffer.strides.data() : nullptr,
                    .byte_offset = 0},
      .manager_ctx = lent,
      .deleter = [](DLManagedTensor* self) {
        delete static_cast<ExportedBuffer*>(self->manager_ctx);
      }};
  return nb::steal(
      PyCapsule_New(&lent->managed, kUnusedCapsule, [](PyObject* capsule) {
        if (PyCapsule_IsValid(capsule, kUnusedCapsule) == 0) return;
        auto* managed = static_cast<DLManagedTensor*>(
            PyCapsule_GetPointer(capsule, kUnusedCapsule));
        managed->deleter(managed);
      }));
}

// As unsigned integers or raw bytes, which the caller views as its dtype.
nb::dict ArrayInterface(const Buffer& buffer) {
  if (IsPacked(buffer.dtype)) return ArrayInterface(AsPackedBytes(buffer));
  const int bytes = Info(buffer.dtype).bytes;
  Ints strides = buffer.strides;
  for (int64_t& stride : strides) stride *= bytes;
  nb::dict interface;
  interface["version"] = 3;
  interface["typestr"] = absl::StrCat(bytes > 8 ? "<c" : "<u", bytes);
  interface["shape"] = ToTuple(buffer.shape);
  interface["strides"] = ToTuple(strides);
  interface["data"] =
      nb::make_tuple(reinterpret_cast<uintptr_t>(buffer.data), false);
  return interface;
}

// None is ever closed, since a framework may outlive this module.
Device& Gpu(int number) {
  static auto& opened = *new std::map<int, Device>;
  return opened.try_emplace(number, kCudaDevice, DeviceOptions{number})
      .first->second;
}

void Upload(const Buffer& buffer, const nb::bytes& bytes) {
  Gpu(buffer.device.device_id)
      .Upload({buffer.data, 0}, static_cast<const std::byte*>(bytes.data()),
              bytes.size());
}

Buffer Owning(DType dtype, const Shape& shape, const Layout& layout,
              Device* device) {
  auto owner = std::make_shared<GuardedBuffer>(device);
  owner->Prepare(dtype, shape, StridesOf(shape, layout, {}), layout.offset,
                 std::byte{0xff});
  return {owner->place().handle,
          device ? device->id() : DLDevice{kDLCPU, 0},
          dtype,
          shape,
          StridesOf(shape, layout, {}),
          owner};
}

// With a number, its tensors are on that GPU.
nb::tuple ReadCase(const std::string& path, std::optional<int> gpu) {
  Device* const device = gpu ? &Gpu(*gpu) : nullptr;
  return WithContext(path, [&] {
    CaseFile file = ReadCaseFile(path);
    DefineByFormulas(file);
    Case& c = file.content;
    const Op& op = file.invalid ? NormalizeInvalid(c) : Normalize(c);
    std::vector<Buffer> inputs;
    inputs.reserve(c.inputs.size());
    for (const Tensor& x : c.inputs)
      inputs.emplace_back(Owning(x.dtype(), x.shape(), x.layout(), device))
          .owner->Write(x);
    std::vector<Buffer> outputs;
    for (size_t i = 0; i < c.outputs.size(); ++i) {
      const Form form = FormOf(c);
      const Output& y = c.outputs[i];
      const DType dtype =
          y.dtype.value_or(OutputDTypes(op, form, FirstDataType(op, form))[i]);
      outputs.push_back(InputUnder(op, c, i)
                            ? inputs[*InputUnder(op, c, i)]
                            : Owning(dtype, y.shape, y.layout, device));
    }
    for (const auto* buffers : {&inputs, &outputs}) {
      for (const Buffer& buffer : *buffers) buffer.owner->Send();
    }
    if (device != nullptr) device->WaitForCopies();
    return nb::make_tuple(c.op, inputs, ToDict(c.attrs), outputs);
  });
}

}  // namespace

nb::list BuffersOf(const DLTensor* tensors, size_t count) {
  nb::list buffers;
  for (const DLTensor& x : std::span(tensors, count)) {
    buffers.append(Buffer{x.data,
                          x.device,
                          FromDlpack(x.dtype.code, x.dtype.bits),
                          {x.shape, x.shape + x.ndim},
                          {x.strides, x.strides + x.ndim}});
  }
  return buffers;
}

void BindBuffers(nb::module_& module) {
  nb::class_<Buffer>(module, "Buffer")
      .def_prop_ro("dtype", [](const Buffer& b) { return Name(b.dtype); })
      .def_prop_ro("is_packed",
                   [](const Buffer& b) { return IsPacked(b.dtype); })
      .def_prop_ro("shape", [](const Buffer& b) { return ToTuple(b.shape); })
      .def_prop_ro("strides",
                   [](const Buffer& b) { return ToTuple(b.strides); })
      .def_prop_ro(
          "is_on_cpu",
          [](const Buffer& b) { return b.device.device_type == kDLCPU; })
      .def_prop_ro("__array_interface__", ArrayInterface)
      .def("__dlpack_device__",
           [](const Buffer& b) {
             return nb::make_tuple(static_cast<int>(b.device.device_type),
                                   b.device.device_id);
           })
      .def("__dlpack__",
           [](const Buffer& b, const nb::kwargs&) {
             return Capsule(b, false, true);
           })
      .def("capsule", Capsule, nb::arg("as_bits"), nb::arg("with_strides"))
      .def("upload", Upload);
  module.def("read_case", ReadCase, nb::arg(), nb::arg().none() = nb::none());
  module.def("named_device", [] { return WithVariables({}).number; });
  module.def("is_gpu_trouble", [](const std::string& message) {
    return DeviceFacts{.machine_errors = MachineErrorsOf(kCudaDevice)}
               .IsMachinesFault(message) ||
           SaysOutOfMemory(message);
  });
  module.def("dtypes", [] {
    nb::list rows;
    for (const DTypeInfo& info : kDTypeTable)
      rows.append(
          nb::make_tuple(info.name, info.long_name, info.kind == kFloat));
    return rows;
  });
}

}  // namespace tc::python
