// Ops whose names and texts would break a program that took them as they are.
#include <tensorcheck/op.h>

#include <cstdint>
#include <string>

using std::string_literals::operator""s;

// The cotangent of y is called dy too.
TENSORCHECK_OP(coding)
    .Input("lambda", "n")
    .Input("errno", "n")
    .Input("tensor", "n")
    .Input("dy", "n")
    .Output("y", "n")
    .Attribute("class", {"\"\"\"\n\r\\?\?/*/\0001\xff\xc3\xa9\\"s})
    .Attribute("NAN", {INT64_MIN})
    .Attribute("inf", {-0.1})
    .Reference([](const tc::Inputs& in, const tc::Attrs&) {
      return in[0] * in[1] + in[2] * in[3];
    });

// It hides the built-in op, and is not what a library means by the name.
TENSORCHECK_OP(tanh).Input("x", "n").Output("y", "n").Reference(
    [](const tc::Inputs& in, const tc::Attrs&) { return in[0] + in[0]; });
