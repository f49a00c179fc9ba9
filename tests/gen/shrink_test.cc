// How well the generators shrink under RapidCheck.
#include <gtest/gtest.h>
#include <tensorcheck/rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "tensor/shape.h"

namespace tc {
namespace {

constexpr int kSeeds = 10;

// The counterexample that RapidCheck's own search would end with.
template <typename T, typename Fails>
T Smallest(const rc::Gen<T>& generator, uint64_t seed, Fails fails) {
  rc::Random random(seed);
  for (int tries = 0; tries < 2000; ++tries) {
    const rc::Shrinkable<T> drawn = generator(random.split(), 60);
    if (fails(drawn.value())) {
      return rc::shrinkable::findLocalMin(drawn, fails).first;
    }
  }
  throw std::runtime_error("no value failed");
}

TEST(AsGen, ShrinksAnIntegerToTheThreshold) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    EXPECT_EQ(Smallest(AsGen(gen::Integer, -50, 100000), seed,
                       [](int64_t value) { return value >= 1234; }),
              1234);
  }
}

TEST(AsGen, ShrinksAShapeToTheOneExtentThatMatters) {
  const auto fails = [](const Shape& shape) {
    return !shape.empty() && shape.back() >= 13;
  };
  for (int seed = 0; seed < kSeeds; ++seed) {
    EXPECT_EQ(Smallest(AsGen(gen::AnyShape, Contract{}), seed, fails),
              Shape{13});
  }
}

TEST(AsGen, ShrinksWithinTheContract) {
  const Contract contract = {
      .rank = {2, 5}, .dims = {{"-1", {.multiple = 8}}}, .empty = false};
  const auto fails = [](const Shape& shape) {
    EXPECT_GE(shape.size(), 2u);
    EXPECT_EQ(shape.back() % 8, 0);
    return shape.back() > 20;
  };
  for (int seed = 0; seed < kSeeds; ++seed) {
    EXPECT_EQ(Smallest(AsGen(gen::AnyShape, contract), seed, fails),
              (Shape{1, 24}));
  }
}

TEST(AsGen, ShrinksAPairToTheLeastThatBroadcasts) {
  const auto fails = [](const std::vector<Shape>& pair) {
    return ElementCount(pair[0]) > ElementCount(pair[1]) &&
           ElementCount(pair[1]) > 0;
  };
  for (int seed = 0; seed < kSeeds; ++seed) {
    const auto pair =
        Smallest(AsGen(gen::BroadcastableShapes, 2, Contract{}), seed, fails);
    EXPECT_EQ(ElementCount(pair[0]), 2) << seed;
    EXPECT_EQ(ElementCount(pair[1]), 1) << seed;
  }
}

TEST(AsGen, ShrinksWindowsToTheOneAttributeThatMatters) {
  const auto generator =
      AsGen(gen::Windows, gen::WindowKind::kConv, Contract{.empty = false});
  const auto fails = [](const gen::WindowedDims& dims) {
    return dims.groups > 1;
  };
  for (int seed = 0; seed < kSeeds; ++seed) {
    const gen::WindowedDims dims = Smallest(generator, seed, fails);
    EXPECT_EQ(dims.groups, 2) << dims;
    EXPECT_EQ(dims.input, (Shape{1, 2, 1})) << dims;
    EXPECT_EQ(dims.strides, Ints{1}) << dims;
  }
}

TEST(AsGen, ShrinksAComposedGeneratorInShapeAndValues) {
  const auto any_tensor = [](Choices& choices) {
    return gen::Values(choices, f32, gen::AnyShape(choices, {}), {});
  };
  const auto fails = [](const Tensor& tensor) {
    return std::ranges::any_of(
        Iota(tensor.size()), [&](int64_t i) { return std::isnan(tensor[i]); });
  };
  for (int seed = 0; seed < kSeeds; ++seed) {
    const Tensor tensor = Smallest(AsGen(any_tensor), seed, fails);
    EXPECT_EQ(tensor.size(), 1) << tensor;
  }
}

TEST(AsGen, ShrinksValuesThatDoNotMatterToZeros) {
  const auto generator = AsGen(gen::Values, f32, Shape{2, 3}, Contract{});
  for (int seed = 0; seed < kSeeds; ++seed) {
    EXPECT_EQ(Smallest(generator, seed, [](const Tensor&) { return true; }),
              Tensor(f32, {2, 3}));
  }
}

}  // namespace
}  // namespace tc
