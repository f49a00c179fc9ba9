// Fills a page of a node that works on whole lines. Source is the Evaluator,
// which streams the values of the node's arguments.
#ifndef ORACLE_EVAL_LINES_H_
#define ORACLE_EVAL_LINES_H_

#include <span>
#include <type_traits>
#include <vector>

#include "oracle/bounds/simd.h"
#include "oracle/eval/pages.h"

namespace tc {

// Those of a line's values that are worth taking all at once.
template <typename T>
std::span<const T> Bulk(std::span<const T> values) {
  const bool pays = UsesSimd<double>(std::ssize(values) / 2);
  return values.first(pays ? InWholeVectors(std::ssize(values)) : 0);
}

template <typename Accumulator, typename T>
void AddEach(std::span<const T> values, Accumulator& accumulator) {
  if constexpr (requires { accumulator.AddAll(values); }) {
    const std::span<const T> bulk = Bulk(values);
    if (!bulk.empty()) accumulator.AddAll(bulk);
    values = values.subspan(bulk.size());
  }
  for (const T& value : values) accumulator.Add(value);
}

template <typename Term, typename Source, typename Accumulator, typename T>
void FillReduction(Source& source, const Node& node, const Accumulator& fresh,
                   int64_t begin, Page<T>& page) {
  const auto& reduce = node.as<ReduceNode>();
  const int64_t segments = std::ssize(reduce.cuts) - 1;
  const auto start = [&](int64_t i) {
    if (segments == 1) return (begin + i) * reduce.line.length;
    return (begin + i) / segments * reduce.line.length +
           reduce.cuts[(begin + i) % segments];
  };
  Accumulator accumulator = fresh;
  int64_t current = 0;
  int64_t end = start(1);
  const auto finish = [&] {
    page[current++] = accumulator.Result();
    accumulator = fresh;
  };
  source.template StreamBlocks<Term>(
      *node.args[0], start(0), start(std::ssize(page)),
      [&](int64_t at, std::span<const Term> values) {
        while (!values.empty()) {
          for (; at >= end; end = start(current + 1)) finish();
          const int64_t count = std::min(end - at, std::ssize(values));
          AddEach(values.first(count), accumulator);
          values = values.subspan(count);
          at += count;
        }
      });
  for (int64_t left = std::ssize(page) - current; left > 0; --left) finish();
}

template <typename Source, typename Accumulator, typename Value>
void FillScan(Source& source, const Node& node, const Accumulator& fresh,
              int64_t begin, Page<Value>& page) {
  const auto& scan = node.as<ScanNode>();
  auto sum = fresh;
  int64_t line_start = begin;
  source.Stream(*node.args[0], begin, begin + std::ssize(page),
                [&](int64_t at, const Value& value) {
                  if (at == line_start + scan.line.length) {
                    sum = fresh;
                    line_start = at;
                  }
                  if (!scan.exclusive) sum.Add(value);
                  page[at - begin] = sum.Result();
                  if (scan.exclusive) sum.Add(value);
                });
}

template <typename Source, typename Value>
void FillBlocks(Source& source, const Node& node, int64_t begin,
                Page<Value>& page) {
  const int64_t ratio = node.args[0]->size / node.size;
  std::vector<Value> blocks;
  source.Stream(*node.args[0], begin * ratio,
                (begin + std::ssize(page)) * ratio,
                [&](int64_t, const Value& value) { blocks.push_back(value); });
  // Integers have no transforms.
  if constexpr (std::is_class_v<Value>) {
    source.arithmetic().ApplyToBlocks(node.as<TransformNode>(), blocks,
                                      page.data());
  }
}

// Some rows of one side of dot products.
template <typename Source, typename Panel>
void Pack(Source& source, const Node& node, int side, int64_t first_row,
          int64_t rows, Panel& panel) {
  const auto& arithmetic = source.arithmetic();
  using Arithmetic = std::remove_cvref_t<decltype(arithmetic)>;
  using Value = typename Arithmetic::Value;
  const Node& arg = *node.args[side];
  const int64_t length = node.as<DotsNode>().length;
  panel.Reset(rows, length);
  if constexpr (requires { &Arithmetic::Describe; })
    arithmetic.Describe(arg, panel);
  int64_t row = 0;
  int64_t column = 0;
  const auto pack = [&](std::span<const Value> values) {
    if constexpr (requires { &Arithmetic::PackAll; }) {
      const std::span<const Value> bulk = Bulk(values);
      if (!bulk.empty() && arithmetic.PackAll(arg, bulk, row, column, panel)) {
        column += std::ssize(bulk);
        values = values.subspan(bulk.size());
      }
    }
    for (const Value& value : values)
      arithmetic.Pack(arg, value, row, column++, panel);
    if (column == length) column = 0, ++row;
  };
  source.StreamBlocks(arg, first_row * length, (first_row + rows) * length,
                      [&](int64_t, std::span<const Value> values) {
                        while (!values.empty()) {
                          const int64_t count =
                              std::min(length - column, std::ssize(values));
                          pack(values.first(count));
                          values = values.subspan(count);
                        }
                      });
}

}  // namespace tc

#endif  // ORACLE_EVAL_LINES_H_
