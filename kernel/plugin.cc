#include <dlfcn.h>

#include <cfenv>
#include <cstddef>
#include <filesystem>
#include <map>
#include <set>

#include "base/errors.h"
#include "base/process.h"
#include "base/utf8.h"
#include "kernel/kernel.h"
#include "ops/core/definition.h"
#include "tensor/contract.h"
#include "tensor/json.h"
#include "tensor/wire.h"

namespace tc {
namespace {

using Lister = decltype(&tensorcheck_kernel_v1);

void* Load(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library != nullptr) return library;
  const std::string cause = dlerror();
  const bool needs_asan = cause.find("symbol: __asan") != std::string::npos;
  Fail("cannot load it: ", cause,
       needs_asan ? "; it has ASan, so use the tensorcheck of the `fuzz` preset"
                  : "");
}

Lister OpenLibrary(const std::string& path) {
  void* symbol = dlsym(Load(path), "tensorcheck_kernel_v1");
  if (symbol == nullptr) {
    Fail("it is not a plug-in: it does not export tensorcheck_kernel_v1");
  }
  return reinterpret_cast<Lister>(symbol);
}

struct Listing {
  std::string error;
  std::vector<std::string> names;
  std::vector<std::string> ops;
  std::vector<std::string> contracts;
  bool brings_ops = false;

  auto fields() { return std::tie(error, names, ops, contracts, brings_ops); }
};

void List(Lister lister, Listing& listing) {
  std::set<std::string> seen;
  for (size_t i = 0; const tc_kernel* kernel = lister(i); ++i) {
    if (kernel->struct_size < offsetof(tc_kernel, user) + sizeof(void*)) {
      Fail("kernel ", i, " has the struct_size ", kernel->struct_size,
           "; set it to sizeof(tc_kernel)");
    }
    if (!kernel->name || !kernel->op || !kernel->contract || !kernel->run) {
      Fail("kernel ", i, " lacks its name, op, contract or run");
    }
    if (!seen.insert(EscapedUtf8(kernel->name)).second) {
      Fail("it has two kernels named '", kernel->name, "'");
    }
    listing.names.emplace_back(kernel->name);
    listing.ops.emplace_back(kernel->op);
    listing.contracts.emplace_back(kernel->contract);
  }
  if (seen.empty()) Fail("it lists no kernel");
}

Listing ListInChild(const std::string& path, bool kernels) {
  if (!std::filesystem::exists(path)) Fail("there is no such file");
  Child child(
      [&](const Channel& channel) {
        Listing listing;
        try {
          const size_t known = UserOpCount();
          Load(path);
          listing.brings_ops = UserOpCount() > known;
          if (kernels) List(OpenLibrary(path), listing);
        } catch (const std::exception& error) {
          listing.error = error.what();
        }
        channel.Send(Encode(listing));
      },
      Child::Group::kOwn);
  constexpr int kMostSeconds = 120;
  if (!child.channel().Ready(kMostSeconds)) {
    Fail("it did not list its kernels within ", kMostSeconds, " seconds");
  }
  const std::optional<std::string> message = child.channel().Receive();
  if (!message) Fail("while listing its kernels it ", child.Wait().description);
  auto listing = Decode<Listing>(*message);
  if (!listing.error.empty()) Fail(listing.error);
  return listing;
}

// By library, the floating-point modes that loading it here set. Only its
// kernels are to have them.
std::map<std::string, std::fenv_t>& ModesOfLoaded() {
  static std::map<std::string, std::fenv_t> modes;
  return modes;
}

// References run in every process, so this one needs a library that has some.
void LoadHere(const std::string& path) {
  std::fenv_t own;
  std::fegetenv(&own);
  Load(path);
  std::fegetenv(&ModesOfLoaded()[path]);
  std::fesetenv(&own);
}

std::vector<std::function<Kernel()>>& Describers() {
  static std::vector<std::function<Kernel()>> describers;
  return describers;
}

std::vector<Kernel> Listed(const Listing& listing,
                           const std::function<Lister()>& load) {
  std::vector<Kernel> kernels;
  for (size_t i = 0; i < listing.names.size(); ++i) {
    const auto open = [load, name = listing.names[i]]() -> KernelFunction {
      const Lister lister = load();
      for (size_t j = 0; const tc_kernel* kernel = lister(j); ++j) {
        if (kernel->name != name) continue;
        return [kernel](const tc_call& call) {
          return kernel->run(&call, kernel->user);
        };
      }
      Fail("the plug-in no longer lists it");
    };
    kernels.push_back(
        {EscapedUtf8(listing.names[i]), listing.ops[i],
         [json = listing.contracts[i]] { return ParseContract(json); }, open});
  }
  return kernels;
}

}  // namespace

std::vector<Kernel> KernelsOf(Lister lister) {
  Listing listing;
  List(lister, listing);
  return Listed(listing, [lister] { return lister; });
}

std::vector<Kernel> TestedKernels() {
  std::vector<Kernel> kernels;
  kernels.reserve(Describers().size());
  for (const auto& describe : Describers()) kernels.push_back(describe());
  return kernels;
}

void AddTestedKernel(std::function<Kernel()> describe) {
  Describers().push_back(std::move(describe));
}

void LoadOps(const std::string& path) {
  const std::string absolute = std::filesystem::absolute(path).string();
  WithContext(path, [&] {
    if (dlopen(absolute.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr) return;
    if (!ListInChild(absolute, /*kernels=*/false).brings_ops) {
      Fail("it defines no op with TENSORCHECK_OP");
    }
    LoadHere(absolute);
  });
}

Backend LoadPlugin(const std::string& path) {
  // Without a slash, dlopen would search the system's libraries.
  const std::string absolute = std::filesystem::absolute(path).string();
  const Listing listing = WithContext(
      path, [&] { return ListInChild(absolute, /*kernels=*/true); });
  if (listing.brings_ops) LoadHere(absolute);
  const auto load = [absolute] {
    const auto modes = ModesOfLoaded().find(absolute);
    if (modes != ModesOfLoaded().end()) std::fesetenv(&modes->second);
    return OpenLibrary(absolute);
  };
  std::vector<Kernel> kernels = Listed(listing, load);
  for (Kernel& kernel : kernels) {
    kernel.devices = [absolute] {
      return reinterpret_cast<DeviceLister>(
          dlsym(Load(absolute), "tensorcheck_device_v1"));
    };
  }
  return {std::filesystem::path(path).stem().string(), std::move(kernels)};
}

}  // namespace tc
