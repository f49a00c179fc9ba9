// Building the errors that bad input gets.
#ifndef BASE_ERRORS_H_
#define BASE_ERRORS_H_

#include <absl/strings/str_cat.h>
#include <tensorcheck/tensor.h>

#include <string>
#include <vector>

namespace tc {

// A case needs more memory or more work than it may have. That says nothing of
// a kernel.
struct TooLarge : Error {
  using Error::Error;
};

// The machine has too little for it, where another might have enough.
struct LacksMemory : TooLarge {
  using TooLarge::TooLarge;
};

template <typename... Parts>
[[noreturn]] void Fail(const Parts&... parts) {
  throw Error(absl::StrCat(parts...));
}

// Runs body, and puts "context: " before the message of an Error from it.
template <typename Body>
auto WithContext(const std::string& context, Body body) {
  try {
    return body();
  } catch (const TooLarge& error) {
    throw TooLarge(absl::StrCat(context, ": ", error.what()));
  } catch (const Error& error) {
    Fail(context, ": ", error.what());
  }
}

// "unknown dtype 'f23'; the nearest is 'f32'"
std::string UnknownName(const std::string& what, const std::string& name,
                        const std::vector<std::string>& known);

// Throws UnknownName unless name is among known.
void RequireKnown(const std::string& what, const std::string& name,
                  const std::vector<std::string>& known);

}  // namespace tc

#endif  // BASE_ERRORS_H_
