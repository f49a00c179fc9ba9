#include "corpus/store.h"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <barrier>
#include <csignal>
#include <fstream>
#include <set>
#include <thread>

#include "tests/support/support.h"

namespace tc {
namespace {

namespace fs = std::filesystem;

class Store : public testing::Test {
 protected:
  fs::path Save(const std::string& kernel) const {
    return SaveFinding(corpus_, "f32-accuracy",
                       {.content = {.op = "exp", .inputs = {Tensor(f32, {1})}},
                        .found = Found{.kernel = kernel}});
  }

  TempDir directory_;
  fs::path corpus_ = directory_.path() / "deep" / "down" / "corpus";
};

TEST_F(Store, SavesAFindingInItsKernelsFolder) {
  const fs::path path = Save("my.exp-2");
  EXPECT_EQ(path.parent_path(), corpus_ / "my.exp-2");
  EXPECT_TRUE(path.filename().string().starts_with("f32-accuracy-"));
  EXPECT_EQ(ReadCaseFile(path).found.value().kernel, "my.exp-2");
  EXPECT_EQ(std::distance(fs::directory_iterator(path.parent_path()), {}), 1);
}

TEST_F(Store, NeverReplacesAFile) {
  const fs::path first = Save("exp");
  std::ofstream(first) << "edited";
  EXPECT_NE(Save("exp"), first);
  EXPECT_EQ(ReadFile(first), "edited");
}

// Threads have one process id, as shards on two machines may.
TEST_F(Store, RacingWritersLoseNothingAndSaveEachTextOnce) {
  constexpr int kWriters = 8;
  constexpr int kRounds = 10;
  std::barrier start(kWriters);
  std::vector<std::jthread> writers(kWriters);
  for (int i = 0; i < kWriters; ++i) {
    writers[i] = std::jthread([&, i] {
      for (int round = 0; round < kRounds; ++round) {
        const CaseFile file = {
            .content = {.op = "exp"},
            .found = Found{.kernel = std::to_string(round),
                           .message = std::to_string(i / 2)}};
        start.arrive_and_wait();
        EXPECT_EQ(ReadFile(SaveFinding(corpus_, "label", file)),
                  FormatCaseFile(file));
      }
    });
  }
  writers.clear();
  EXPECT_EQ(ListCaseFiles(corpus_).size(), kRounds * kWriters / 2);
}

TEST_F(Store, AWriterThatDiesMidwayLeavesOnlyADraft) {
  const auto die_midway = [&] {
    const rlimit no_core = {0, 0};
    const rlimit ten_bytes = {10, 10};
    setrlimit(RLIMIT_CORE, &no_core);
    setrlimit(RLIMIT_FSIZE, &ten_bytes);
    signal(SIGXFSZ, SIG_DFL);
    Save("exp");
  };
  EXPECT_EXIT(die_midway(), testing::KilledBySignal(SIGXFSZ), "");
  EXPECT_TRUE(ListCaseFiles(corpus_).empty());
  EXPECT_TRUE(ListAbandonedDrafts(corpus_).empty());
  const fs::path draft = *fs::directory_iterator(corpus_ / "exp");
  fs::last_write_time(draft, fs::last_write_time(draft) - std::chrono::days(2));
  EXPECT_EQ(ListAbandonedDrafts(corpus_), std::vector{draft});
}

TEST_F(Store, SavesNoFindingThroughALinkOfItsName) {
  const fs::path first = Save("exp");
  const fs::path outside = directory_.path() / "outside";
  fs::remove(first);
  fs::create_symlink(outside, first);
  EXPECT_NE(Save("exp"), first);
  EXPECT_FALSE(fs::exists(outside));
}

TEST_F(Store, RewritesNoFileThatHasChanged) {
  const fs::path path = Save("exp");
  const std::string before = ReadFile(path);
  std::ofstream(path) << "edited";
  EXPECT_TRUE(Refuses([&] { Rewrite(path, before, "ours"); }, "changed"));
  EXPECT_EQ(ReadFile(path), "edited");
  EXPECT_EQ(std::distance(fs::directory_iterator(path.parent_path()), {}), 1);
}

TEST_F(Store, AnyKernelNameGetsItsOwnFolderInsideTheCorpus) {
  const std::vector<std::string> names = {
      "",
      ".",
      "..",
      "../up",
      (directory_.path() / "absolute").string(),
      "a/b",
      "a_b",
      "a b",
      "a\nb",
      ".hidden",
      "-flag",
      "\xff\xfe",
      std::string(500, 'x'),
      std::string(501, 'x')};
  std::set<fs::path> folders;
  for (const std::string& name : names) {
    const fs::path folder = fs::canonical(Save(name)).parent_path();
    EXPECT_EQ(folder.parent_path(), fs::canonical(corpus_)) << name;
    folders.insert(folder);
  }
  EXPECT_EQ(folders.size(), names.size());
  EXPECT_EQ(ListCaseFiles(corpus_).size(), names.size());
}

TEST_F(Store, ListsVisibleJsonFilesInOrder) {
  for (const char* name :
       {"b.json", "a/c.json", "notes.txt", ".draft.json", ".git/d.json"}) {
    fs::create_directories((corpus_ / name).parent_path());
    std::ofstream(corpus_ / name) << "{}";
  }
  EXPECT_EQ(ListCaseFiles(corpus_),
            (std::vector{corpus_ / "a/c.json", corpus_ / "b.json"}));
}

TEST_F(Store, AReaderKeepsTheOldContentsDuringAWrite) {
  const fs::path path = directory_.path() / "report.json";
  WriteAtomically(path, "old");
  std::ifstream reader(path);
  WriteAtomically(path, "new");
  std::string seen;
  reader >> seen;
  EXPECT_EQ(seen, "old");
  EXPECT_EQ(ReadFile(path), "new");
}

TEST_F(Store, WritesThroughALink) {
  const fs::path link = directory_.path() / "link";
  fs::create_symlink("target", link);
  WriteAtomically(link, "text");
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(ReadFile(directory_.path() / "target"), "text");
}

TEST_F(Store, NamesTheFileThatItCannotWrite) {
  const fs::path path = corpus_ / "report.json";
  EXPECT_TRUE(Refuses([&] { WriteAtomically(path, ""); },
                      "cannot write " + path.string()));
}

}  // namespace
}  // namespace tc
