#include "kernel/caller.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory_resource>

#include "base/memory.h"
#include "kernel/traps.h"
#include "tensor/layout.h"
#include "tensor/text.h"

namespace tc {
namespace {

// A kernel gets pointers to these, and must not be able to harm the case.
class Arguments {
 public:
  Arguments(const Attrs& attrs, const Device* device) : device_(device) {
    for (const auto& [name, attr] : attrs) {
      tc_attr& entry = attrs_.emplace_back(
          tc_attr{name.c_str(), 1, nullptr, nullptr, nullptr});
      if (const auto* list = std::get_if<Ints>(&attr.value)) {
        entry.count = list->size();
        entry.ints = Copy(*list);
      } else if (const auto* flag = std::get_if<bool>(&attr.value)) {
        entry.ints = Copy({*flag});
      } else if (const auto* integer = std::get_if<int64_t>(&attr.value)) {
        entry.ints = Copy({*integer});
      } else if (const auto* text = std::get_if<std::string>(&attr.value)) {
        entry.text = text->c_str();
      } else {
        entry.reals = std::get_if<double>(&attr.value);
      }
    }
  }

  void AddTensor(DType dtype, const Shape& shape, const GuardedBuffer& buffer) {
    tensors_.push_back({.data = buffer.place().handle,
                        .device = device_ ? device_->id() : DLDevice{kDLCPU, 0},
                        .ndim = static_cast<int>(shape.size()),
                        .dtype = {Info(dtype).dlpack_code,
                                  static_cast<uint8_t>(Width(dtype)), 1},
                        .shape = Copy(shape),
                        .strides = Copy(IsPacked(dtype) ? DenseStrides(shape)
                                                        : buffer.strides()),
                        .byte_offset = buffer.place().offset});
  }

  tc_call Call(size_t inputs, decltype(tc_call::workspace) workspace,
               decltype(tc_call::workspace_buffer) workspace_buffer,
               void* host) {
    // The last byte stays 0, whatever the kernel writes.
    return {sizeof(tc_call),
            tensors_.data(),
            inputs,
            tensors_.size() > inputs ? tensors_.data() + inputs : nullptr,
            tensors_.size() - inputs,
            attrs_.data(),
            attrs_.size(),
            device_ ? device_->stream() : nullptr,
            message_.data(),
            message_.size() - 1,
            workspace,
            host,
            workspace_buffer};
  }

 private:
  // Never null, even for an empty list.
  int64_t* Copy(const Ints& values) {
    auto* copy = std::pmr::polymorphic_allocator<int64_t>(&memory_).allocate(
        values.size() + 1);
    std::ranges::copy(values, copy);
    return copy;
  }

  const Device* device_;
  std::pmr::monotonic_buffer_resource memory_{1000};
  std::pmr::vector<tc_attr> attrs_{&memory_};
  std::pmr::vector<DLTensor> tensors_{&memory_};
  std::array<char, 513> message_ = {};
};

size_t BufferOfOutput(const Op& op, const Case& c, size_t output) {
  return InputUnder(op, c, output).value_or(c.inputs.size() + output);
}

Verdict StrayWrite(const std::string& name, int64_t offset) {
  return Verdict::Failure(Property::kMemory,
                          absl::StrCat("it wrote outside ", name,
                                       "'s elements, at offset ", offset),
                          MemoryFault::kStrayWrite);
}

std::string Returned(int status, const tc_call& call, const char* when = "") {
  constexpr const char* kNames[] = {"TC_OK", "TC_UNSUPPORTED",
                                    "TC_INVALID_ARGUMENT", "TC_ERROR",
                                    "TC_UNAVAILABLE"};
  return absl::StrCat("it returned ",
                      status >= 0 && status < std::ssize(kNames)
                          ? kNames[status]
                          : absl::StrCat("the unknown status ", status),
                      when, *call.message ? ": " : "", call.message);
}

}  // namespace

Caller::Caller(const CaseSpace& space,
               const std::function<KernelFunction()>& open, Device* device)
    : space_(space), device_(device) {
  kernel_ = open();
  std::fegetenv(&kernel_modes_);
  std::fesetenv(FE_DFL_ENV);
  std::fegetenv(&own_modes_);
  HandleTraps();
}

void Caller::ExpectLargeCase(bool is_large) {
  is_large_ = is_large;
  for (auto* buffers : {&buffers_, &workspaces_}) {
    for (GuardedBuffer& buffer : *buffers) buffer.Trim();
  }
}

CallMemory MemoryToCall(const CaseSpace& space, const Case& c) {
  CallMemory memory;
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    const Tensor& x = c.inputs[i];
    const Ints strides =
        StridesOf(x.shape(), x.layout(), space.InputOrder(c, i));
    const bool is_shared = Mapping::CanShare(x) && !IsPacked(x.dtype()) &&
                           strides == DenseStrides(x.shape()) &&
                           space.contract().device == "cpu" &&
                           !space.IsWritten(c, i);
    (is_shared ? memory.shared : memory.buffers) +=
        GuardedBuffer::BytesFor(x.dtype(), x.shape(), strides);
  }
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    const Output& y = c.outputs[i];
    memory.outputs +=
        static_cast<double>(ElementCount(y.shape)) * Info(*y.dtype).bytes;
    if (InputUnder(space.op(), c, i)) continue;
    memory.buffers += GuardedBuffer::BytesFor(
        *y.dtype, y.shape, StridesOf(y.shape, y.layout, space.OutputOrder(i)));
  }
  return memory;
}

CallResult Caller::Call(const Case& c, Poison poison, Placement placement) {
  const size_t inputs = c.inputs.size();
  while (buffers_.size() < inputs + c.outputs.size())
    buffers_.emplace_back(device_);
  workspaces_given_ = 0;
  poison_ = poison;
  placement_ = device_ == nullptr ? placement : Placement::kBetweenBands;
  const Attrs attrs = space_.KernelAttrs(c.attrs);
  Arguments arguments(attrs, device_);
  for (size_t i = 0; i < inputs; ++i) {
    const Tensor& x = c.inputs[i];
    // In place, what surrounds the input must still differ from other inputs'.
    const bool is_output = space_.IsWritten(c, i);
    buffers_[i].PrepareInput(
        x, StridesOf(x.shape(), x.layout(), space_.InputOrder(c, i)),
        is_output ? poison.outputs : poison.inputs, placement_,
        space_.contract().overread, /*may_share=*/!is_output);
    buffers_[i].Send();
    arguments.AddTensor(x.dtype(), x.shape(), buffers_[i]);
  }
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    const Output& y = c.outputs[i];
    if (!InputUnder(space_.op(), c, i)) {
      buffers_[inputs + i].Prepare(
          *y.dtype, y.shape,
          StridesOf(y.shape, y.layout, space_.OutputOrder(i)), y.layout.offset,
          poison.outputs, placement_);
      buffers_[inputs + i].SendPoison();
    }
    arguments.AddTensor(*y.dtype, y.shape,
                        buffers_[BufferOfOutput(space_.op(), c, i)]);
  }
  // The kernel's stream need not wait for the copies.
  if (device_ != nullptr) device_->WaitForCopies();
  workspace_trouble_ = nullptr;
  CallResult result = {Invoke(
      arguments.Call(inputs, GiveWorkspaceAddress, GiveWorkspace, this))};
  NoteStrayAccess(c);
  if (result.verdict) RequireWorkingDevice(*result.verdict);

  if (std::exchange(lacked_workspace_, false) && is_large_ && result.verdict)
    throw LacksMemory(
        "there is not the memory for the workspace that it asks for");
  if (!result.verdict) result.verdict = CheckMemory(c, result.outputs);
  return result;
}

void Caller::RequireWorkingDevice(const Verdict& verdict) const {
  // A kernel that says it is unavailable has its own reasons.
  if (device_ == nullptr || verdict.outcome == Verdict::Outcome::kUnavailable)
    return;
  if (workspace_trouble_) std::rethrow_exception(workspace_trouble_);
  if (device_->facts().IsMachinesFault(verdict.message))
    throw DeviceTrouble(verdict.message);
  if (SaysOutOfMemory(verdict.message))
    throw LacksMemory(verdict.message.substr(0, verdict.message.find('\n')));
}

void* Caller::GiveWorkspaceAddress(const tc_call* call, size_t bytes) noexcept {
  const Device* device = static_cast<Caller*>(call->host)->device_;
  tc_buffer place = {};
  if (device == nullptr || device->has_addresses())
    GiveWorkspace(call, bytes, &place);
  return place.handle;
}

int Caller::GiveWorkspace(const tc_call* call, size_t bytes,
                          tc_buffer* place) noexcept {
  constexpr size_t kMostBytes = size_t{1} << 30;
  Caller& caller = *static_cast<Caller*>(call->host);
  if (bytes > kMostBytes &&
      !(caller.is_large_ &&
        2 * static_cast<double>(bytes) < AvailableMemory())) {
    caller.lacked_workspace_ = true;
    return 0;
  }
  try {
    if (caller.workspaces_.size() == caller.workspaces_given_)
      caller.workspaces_.emplace_back(caller.device_);
    GuardedBuffer& buffer = caller.workspaces_[caller.workspaces_given_];
    buffer.Prepare(u8, {static_cast<int64_t>(bytes)}, {1}, 0,
                   caller.poison_.inputs, caller.placement_);
    buffer.SendPoison();
    if (caller.device_ != nullptr) caller.device_->WaitForCopies();
    ++caller.workspaces_given_;
    *place = buffer.place();
    return 1;
  } catch (const LacksMemory&) {
    caller.lacked_workspace_ = true;
    caller.workspace_trouble_ = std::current_exception();
  } catch (...) {
    // If the kernel's own work has failed, that shows again after the call.
    caller.workspace_trouble_ = std::current_exception();
  }
  return 0;
}

std::optional<Verdict> Caller::Invoke(const tc_call& call) {
  int status = TC_OK;
  std::optional<std::string> thrown;
  const AdmitAccess admit = [this](const void* address) {
    const auto admits = [&](GuardedBuffer& buffer) {
      return buffer.AdmitAccess(address);
    };
    for (GuardedBuffer& buffer : buffers_) {
      if (buffer.AdmitWrite(address)) return true;
    }
    return placement_ != Placement::kBetweenBands &&
           (std::ranges::any_of(buffers_, admits) ||
            std::ranges::any_of(workspaces_, admits));
  };
  std::fesetenv(&kernel_modes_);
  try {
    const TrapWatch watch(admit);
    status = kernel_(call);
  } catch (const DeviceFault&) {
    std::fesetenv(&own_modes_);
    throw;
  } catch (const DeviceFull& full) {
    std::fesetenv(&own_modes_);
    throw LacksMemory(full.message);
  } catch (const AdapterFailure& failure) {
    Fail(failure.message);
  } catch (const CallFailure& failure) {
    std::fesetenv(&own_modes_);
    return Verdict::Failure(failure.property, failure.message);
  } catch (const std::exception& error) {
    thrown = absl::StrCat("it threw an exception: ", error.what());
  } catch (...) {
    thrown = "it threw something that is not a std::exception";
  }
  std::fegetenv(&kernel_modes_);
  std::fesetenv(&own_modes_);
  if (status == TC_UNAVAILABLE && call.output_count > 0) {
    return Verdict{.outcome = Verdict::Outcome::kUnavailable,
                   .message = call.message};
  }
  if (call.output_count == 0) {
    if (status == TC_INVALID_ARGUMENT) return std::nullopt;
    return Verdict::Failure(
        Property::kValidation,
        absl::StrCat("it must return TC_INVALID_ARGUMENT, but ",
                     thrown.value_or(Returned(status, call))));
  }
  if (thrown) return Verdict::Failure(Property::kError, *thrown);
  if (status == TC_OK) return std::nullopt;
  if (status == TC_UNSUPPORTED) {
    return Verdict{.outcome = Verdict::Outcome::kUnsupported,
                   .message = call.message};
  }
  if (status == TC_INVALID_ARGUMENT) {
    return Verdict::Failure(Property::kValidation,
                            Returned(status, call, " for a valid case"));
  }
  return Verdict::Failure(Property::kError, Returned(status, call));
}

void Caller::NoteStrayAccess(const Case& c) {
  const Op& op = space_.op();
  const size_t inputs = c.inputs.size();
  const auto note = [&](const std::string& name, int64_t offset) {
    if (stray_access_) return;
    stray_access_ = Verdict::Failure(
        Property::kMemory,
        absl::StrCat("it read or wrote outside ", name, ", at offset ", offset,
                     ", which crashes where that page is not mapped"),
        MemoryFault::kStrayAccess);
  };
  for (size_t i = 0; i < buffers_.size(); ++i) {
    if (const auto at = buffers_[i].TakeAccess()) {
      note(i < inputs ? op.schema.InputName(i, inputs)
           : i < inputs + c.outputs.size()
               ? op.schema.OutputName(i - inputs, inputs)
               : "a tensor of an earlier call",
           *at);
    }
  }
  for (GuardedBuffer& workspace : workspaces_) {
    if (const auto at = workspace.TakeAccess()) note("its workspace", *at);
  }
}

std::optional<Verdict> Caller::CheckMemory(const Case& c,
                                           std::vector<Tensor>& outputs) {
  const Op& op = space_.op();
  const auto buffer_of = [&](size_t output) -> GuardedBuffer& {
    return buffers_[BufferOfOutput(op, c, output)];
  };
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    buffer_of(i).Fetch();
    buffer_of(i).Read(outputs.emplace_back(*c.outputs[i].dtype,
                                           c.outputs[i].shape, kShapeLimit));
  }
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    if (const auto at = buffer_of(i).FindStrayWrite())
      return StrayWrite(op.schema.OutputName(i, c.inputs.size()), *at);
  }
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    const Tensor& x = c.inputs[i];
    buffers_[i].Fetch();
    if (!space_.IsWritten(c, i) && !buffers_[i].Holds(x)) {
      Tensor after(x.dtype(), x.shape(), kShapeLimit);
      buffers_[i].Read(after);
      const size_t size = Info(x.dtype()).bytes;
      int64_t at = 0;
      while (std::memcmp(x.data() + StoredAt(x, at, size),
                         after.data() + at * size, size) == 0)
        ++at;
      return Verdict::Failure(
          Property::kMemory,
          absl::StrCat("it changed its input ",
                       ElementName(op.schema.InputName(i, c.inputs.size()),
                                   x.shape(), at),
                       " from ", ElementText(x, at), " to ",
                       ElementText(after, at)),
          MemoryFault::kChangedInput);
    }
    if (const auto at = buffers_[i].FindStrayWrite())
      return StrayWrite(op.schema.InputName(i, c.inputs.size()), *at);
  }
  for (size_t i = 0; i < workspaces_given_; ++i) {
    workspaces_[i].FetchBands();
    if (const auto at = workspaces_[i].FindStrayWrite())
      return StrayWrite("its workspace", *at);
  }
  return std::nullopt;
}

std::string ElementName(const std::string& tensor, const Shape& shape,
                        int64_t i) {
  return shape.empty() ? tensor : tensor + ToText(Coordinates(shape, i));
}

}  // namespace tc
