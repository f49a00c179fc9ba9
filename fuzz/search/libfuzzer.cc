#include "fuzz/search/libfuzzer.h"

#include <cstdlib>
#include <cstring>
#include <utility>

// Weak, so that all the rest builds without libFuzzer.
extern "C" {
__attribute__((weak)) int LLVMFuzzerRunDriver(int* argc, char*** argv,
                                              int (*run)(const uint8_t*,
                                                         size_t));
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t* data, size_t size,
                                              size_t most);
}

namespace tc {
namespace {

FuzzTarget* the_target = nullptr;

// libFuzzer clears these before each input, and reads them after it.
alignas(64) __attribute__((used, section("__libfuzzer_extra_counters"))) uint8_t
    extra_counters[kFeatureCount];

std::string_view View(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// What is cut off is still an input.
size_t Deliver(const std::string& bytes, uint8_t* out, size_t most) {
  return bytes.copy(reinterpret_cast<char*>(out), most);
}

// libFuzzer starts with a line break, and that of LLVM 14 exits unless it shows
// a feature. No other input counts so high, so this one hides none of theirs.
int RunAfterFirstInput(const uint8_t* data, size_t size) {
  static bool has_begun = false;
  if (size == 0 || std::exchange(has_begun, true)) return RunTarget(data, size);
  extra_counters[0] = UINT8_MAX;
  return 0;
}

}  // namespace

void SetTarget(FuzzTarget* target) { the_target = target; }

int RunTarget(const uint8_t* data, size_t size) {
  return the_target->Run(View(data, size)) ? 0 : -1;
}

void RequireLibFuzzer() {
  if (LLVMFuzzerRunDriver != nullptr) return;
  Fail(
      "this program was built without libFuzzer, which `fuzz` needs: install "
      "Clang's run-time libraries (on Debian, libclang-rt-dev), and "
      "configure and build again");
}

void RunLibFuzzer(std::vector<std::string> flags) {
  flags.insert(flags.begin(), "tensorcheck");
  std::vector<char*> words;
  words.reserve(flags.size() + 1);
  for (std::string& flag : flags) words.push_back(flag.data());
  words.push_back(nullptr);
  int argc = static_cast<int>(flags.size());
  char** argv = words.data();
  std::exit(LLVMFuzzerRunDriver(&argc, &argv, RunAfterFirstInput));
}

void ShowToLibFuzzer(const Features& features, uint32_t salt) {
  for (const uint16_t hash : features.hashes())
    extra_counters[(hash + salt) % kFeatureCount] = 1;
}

void MutateWithLibFuzzer(uint64_t& number) {
  if (the_target == nullptr || LLVMFuzzerMutate == nullptr) return;
  LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(&number), sizeof(number),
                   sizeof(number));
}

}  // namespace tc

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t most, unsigned seed) {
  return tc::Deliver(tc::the_target->Vary(tc::View(data, size), {}, seed), data,
                     most);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size,
                                            const uint8_t* other,
                                            size_t other_size, uint8_t* out,
                                            size_t most, unsigned seed) {
  return tc::Deliver(tc::the_target->Vary(tc::View(data, size),
                                          tc::View(other, other_size), seed),
                     out, most);
}
