#include "library.h"

#include <gtest/gtest.h>
#include <tensorcheck/call.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace tc_cuda::vendor {
namespace {

namespace fs = std::filesystem;

// Its libraries are links to two that have no function in common.
class LibraryTest : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* folder : {"first", "second", "toolkit/lib64"})
      fs::create_directories(root_ / folder);
    setenv("LD_LIBRARY_PATH",
           (root_.string() + "/first:" + root_.string() + "/second").c_str(),
           1);
    setenv("CUDA_HOME", (root_ / "toolkit").c_str(), 1);
  }
  void TearDown() override { fs::remove_all(root_); }

  void Put(const char* path, bool is_wanted) {
    fs::create_symlink(is_wanted ? WANTED_LIBRARY : OTHER_LIBRARY,
                       root_ / path);
  }

  // Why the wanted one is not loaded, or nothing.
  static std::string Reason(int built = 13) {
    try {
      Library("madeup", built, {13, 12}).Find<int(unsigned)>("cuInit");
    } catch (const tc::Unavailable& reason) {
      return reason.what();
    }
    return "";
  }

  // The loader remembers each path, so each test has its own.
  const fs::path root_ =
      testing::TempDir() +
      testing::UnitTest::GetInstance()->current_test_info()->name() +
      std::to_string(getpid());
};

TEST_F(LibraryTest, PrefersTheVersionOfItsHeaders) {
  Put("first/libmadeup.so.12", true);
  Put("first/libmadeup.so.13", false);
  EXPECT_EQ(Reason(12), "");
  EXPECT_EQ(Reason(13), "libmadeup.so.13 has no cuInit");
}

TEST_F(LibraryTest, TakesTheUsersOtherVersionBeforeTheToolkits) {
  Put("second/libmadeup.so.12", true);
  Put("toolkit/lib64/libmadeup.so.13", false);
  EXPECT_EQ(Reason(), "");
}

TEST_F(LibraryTest, LooksInTheMachinesToolkit) {
  Put("toolkit/lib64/libmadeup.so.12", true);
  EXPECT_EQ(Reason(), "");
}

TEST_F(LibraryTest, TakesNoVersionWhoseAbiIsUnknown) {
  Put("first/libmadeup.so.11", true);
  EXPECT_EQ(Reason(),
            "there is no libmadeup.so.13 or libmadeup.so.12; add its folder to "
            "LD_LIBRARY_PATH");
  Put("first/libmadeup.so.13", true);
  EXPECT_TRUE(Reason(14).starts_with("there is no libmadeup.so.14;"));
}

TEST_F(LibraryTest, SaysWhyOneThatIsThereDoesNotLoad) {
  std::ofstream(root_ / "second/libmadeup.so.12") << "";
  EXPECT_TRUE(Reason().starts_with("libmadeup.so.12 does not load: "))
      << Reason();
}

}  // namespace
}  // namespace tc_cuda::vendor
