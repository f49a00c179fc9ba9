#include "cli/commands.h"

int main(int argc, char** argv) {
  return tc::RunCommandLine({argv, argv + argc});
}
