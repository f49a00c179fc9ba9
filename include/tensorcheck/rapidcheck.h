// Any generator as an rc::Gen that shrinks by simplifying its choices:
//
//   RC_GTEST_PROP(Shapes, Transpose, ()) {
//     const tc::Shape shape = *tc::AsGen(tc::gen::AnyShape, tc::Contract{});
//     ...
//   }
#ifndef TENSORCHECK_RAPIDCHECK_H_
#define TENSORCHECK_RAPIDCHECK_H_

#include <rapidcheck.h>
#include <tensorcheck/gen.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

namespace tc {

template <typename Generator, typename... Arguments>
auto AsGen(Generator generator, const Arguments&... arguments) {
  using Value = std::invoke_result_t<Generator, Choices&, const Arguments&...>;
  using internal::RecordPointer;
  const auto draw = [=](Choices& choices) {
    return generator(choices, arguments...);
  };
  const auto value_of = [=](const RecordPointer& record) {
    std::optional<Value> value;
    internal::RunAgain(*record,
                       [&](Choices& choices) { value.emplace(draw(choices)); });
    return *std::move(value);
  };
  const auto shrinks_of = [=](const RecordPointer& record) {
    return rc::Seq<RecordPointer>([next = internal::Shrinks(record, draw)] {
      RecordPointer simpler = next();
      return simpler ? rc::Maybe<RecordPointer>(std::move(simpler))
                     : rc::Maybe<RecordPointer>();
    });
  };
  return rc::Gen<Value>([=](const rc::Random& random, int size) {
    // RapidCheck's usual sizes, 0 to 100, become 8 to about 10,000 elements.
    const int64_t elements = 8 + int64_t{size} * size;
    RecordPointer record =
        internal::RunAtRandom(rc::Random(random).next(), elements, draw);
    return rc::shrinkable::map(
        rc::shrinkable::shrinkRecur(std::move(record), shrinks_of), value_of);
  });
}

}  // namespace tc

#endif  // TENSORCHECK_RAPIDCHECK_H_
