#include "corpus/case_file.h"

#include <gtest/gtest.h>

#include <cmath>
#include <fstream>

#include "gen/choices/random.h"
#include "tensor/elements.h"
#include "tests/support/support.h"

namespace tc {
namespace {

constexpr char kClean[] =
    R"({"format": 1, "op": "softmax", "attrs": {"axis": 0},
  "inputs": [{"dtype": "f32", "shape": [3], "values": ["-inf", 0.5, 1.0]}]})";

Tensor RoundTrip(const Tensor& tensor) {
  const Case c = {.op = "copy", .inputs = {tensor}};
  const Case read = ParseCaseFile(FormatCaseFile({c})).content;
  EXPECT_TRUE(ParseCaseFile(FormatCaseLine(c)).content == read);
  return read.inputs.at(0);
}

Tensor ReadTensor(const std::string& keys) {
  return ParseCaseFile(R"({"format": 1, "op": "copy", "inputs": [{)" + keys +
                       "}]}")
      .content.inputs.at(0);
}

TEST(CaseFiles, RandomBitsOfEveryDTypeReadBackExactly) {
  Random random(1);
  for (DType dtype : DTypesOf(kNumbers)) {
    Tensor tensor(dtype, {40, 25});
    for (size_t i = 0; i < tensor.byte_size(); ++i) {
      tensor.data()[i] =
          static_cast<std::byte>(random.Next() & (IsPacked(dtype) ? 15 : 255));
    }
    // A file keeps a NaN's sign, but not its payload.
    for (int64_t i = 0; i < PartCount(tensor); ++i) {
      const double part = ReadPart(tensor, i);
      if (std::isnan(part)) WritePart(tensor, i, std::copysign(kNan, part));
    }
    EXPECT_EQ(RoundTrip(tensor), tensor);
  }
}

TEST(CaseFiles, SpecialsAndLimitsReadBackExactly) {
  for (DType dtype : DTypesOf(kInexact)) {
    const Format& format = *Info(dtype).format;
    const Tensor tensor =
        MakeTensor(dtype, {8 / PartCount(dtype)},
                   {0.0, -0.0, kNan, -kNan, kInfinity, -kInfinity, format.max,
                    -format.min_subnormal()});
    EXPECT_EQ(RoundTrip(tensor), tensor);
  }
  for (DType dtype : DTypesOf(kIntegers | kBool)) {
    Tensor tensor(dtype, {3});
    WriteInteger(tensor, 0, Least(dtype));
    WriteInteger(tensor, 1, Greatest(dtype));
    WriteInteger(tensor, 2, Greatest(dtype) - 1);
    EXPECT_EQ(RoundTrip(tensor), tensor);
  }
}

TEST(CaseFiles, AMostlyConstantTensorIsWrittenSparsely) {
  Tensor tensor(f32, {100, 100});
  WritePart(tensor, 7, -0.0);
  WritePart(tensor, 9999, kNan);
  EXPECT_TRUE(Contains(FormatCaseFile({{.op = "copy", .inputs = {tensor}}}),
                       R"("fill":0.0,"at":[[7,-0.0],[9999,"nan"]])"));
  EXPECT_EQ(RoundTrip(tensor), tensor);
  EXPECT_EQ(
      ReadTensor(R"("dtype": "i8", "shape": [3], "fill": 4, "at": [[1, -2]])"),
      MakeTensor(i8, {3}, {4, -2, 4}));
}

TEST(CaseFiles, EveryKeyReadsBack) {
  CaseFile file = {
      .content = {.op = "any op",
                  .attrs = {{"flag", true},
                            {"int", -3},
                            {"real", 0.1},
                            {"text", "edge"},
                            {"list", Ints{}}},
                  .inputs = {Tensor(f16, {2, 0}), Tensor(boolean, {})},
                  .outputs = {{.dtype = f32, .layout = {{1, 4}, 3}}},
                  .in_place = true},
      .found = Found{"mine", "a \"kernel\"", "crash", "two\nlines"},
      .known = "the reason"};
  file.content.inputs[0].layout() = {{-5, 1}, 2};
  const CaseFile read = ParseCaseFile(FormatCaseFile(file));
  EXPECT_TRUE(read.content == file.content);
  EXPECT_TRUE(read.found == file.found);
  EXPECT_EQ(read.known, file.known);
}

TEST(CaseFiles, AHandEditedFileReadsLikeACleanOne) {
  const std::string edited =
      "\xef\xbb\xbf{\r\n"
      R"("inputs": [{"values": ["-inf", 5e-1, 1], "shape": [3.0], "dtype": "f32"}],)"
      "\r\n\t"
      R"("attrs": {"axis": 0}, "op": "softmax", "format": 1.0})"
      "\r\n\r\n";
  EXPECT_TRUE(ParseCaseFile(edited).content == ParseCaseFile(kClean).content);
  EXPECT_EQ(ReadTensor(R"("dtype": "f64", "shape": [1], "values": [-0])"),
            MakeTensor(f64, {1}, {-0.0}));
  EXPECT_EQ(ReadTensor(R"("dtype": "u8", "shape": [1], "values": [2.0])"),
            MakeTensor(u8, {1}, {2}));
}

TEST(CaseFiles, EveryTruncationIsRefused) {
  const std::string text = kClean;
  for (size_t length = 0; length < text.size(); ++length) {
    EXPECT_TRUE(Refuses([&] { ParseCaseFile(text.substr(0, length)); },
                        "not valid JSON"));
  }
}

TEST(CaseFiles, AMalformedFileIsRefusedWithTheCause) {
  const auto refuses = [](const std::string& text, const char* part) {
    return Refuses([&] { ParseCaseFile(text); }, part);
  };
  EXPECT_TRUE(refuses("[]", "expected an object"));
  EXPECT_TRUE(refuses(std::string(100000, '['), "deep"));
  EXPECT_TRUE(refuses(R"({"op": "exp"})", "'format' is missing"));
  EXPECT_TRUE(refuses(R"({"format": 5, "novelty": 1})", "5, is newer"));
  EXPECT_TRUE(refuses(R"({"format": 1, "op": "exp", "input": []})",
                      "the nearest is 'inputs'"));
}

TEST(CaseFiles, AMalformedTensorIsRefusedWithTheCause) {
  const auto refuses = [](const std::string& dtype, const std::string& keys,
                          const char* part) {
    return Refuses(
        [&] {
          ReadTensor(R"("shape": [1], "dtype": ")" + dtype + "\", " + keys);
        },
        part);
  };
  EXPECT_TRUE(refuses("f32", R"("values": [1, 2])",
                      "there are 2, but the shape [1] holds 1"));
  EXPECT_TRUE(refuses("f32", R"("values": [null])", "expected a number"));
  EXPECT_TRUE(refuses("u8", R"("values": [256])", "out of u8's range"));
  EXPECT_TRUE(refuses("i32", R"("values": [0.5])", "integer"));
  EXPECT_TRUE(refuses("f16", R"("values": [1e6])", "out of f16's range"));
  EXPECT_TRUE(refuses("c64", R"("values": [[1]])", "[real, imaginary]"));
  EXPECT_TRUE(
      refuses("f32", R"("fill": 0, "at": [[1, 2]])", "index 1 is outside"));
  EXPECT_TRUE(refuses("f32", R"("fill": 0, "values": [0])", "not both"));
  EXPECT_TRUE(refuses("f32", R"("fill": 0, "offset": -1)", "offset"));
}

TEST(CaseFiles, AnOversizedCaseIsRefused) {
  for (const std::string shape :
       {"[67108865]", "[4294967296, 4294967296]", "[0, 9223372036854775807]",
        "[1, 1, 1, 1, 1, 1, 1, 1, 1]"}) {
    EXPECT_TRUE(Refuses(
        [&] { ReadTensor(R"("dtype": "c128", "fill": 0, "shape": )" + shape); },
        "past the limit"));
  }
}

TEST(CaseFiles, AnUnreadableFileIsRefused) {
  const TempDir directory;
  const auto path = directory.path() / "case.json";
  EXPECT_TRUE(Refuses([&] { ReadCaseFile(path); }, "cannot read it"));
  EXPECT_TRUE(Refuses([&] { ReadCaseFile(directory.path()); }, "a directory"));
  std::ofstream(path) << kClean;
  std::filesystem::resize_file(path, (1 << 28) + 1);
  EXPECT_TRUE(Refuses([&] { ReadCaseFile(path); }, "limit of 268435456 bytes"));
}

}  // namespace
}  // namespace tc
