#include "fuzz/schedule.h"

#include <gtest/gtest.h>

#include <array>

namespace tc {
namespace {

TEST(Schedule, GivesMoreTimeToWhatYieldsAndSomeToTheRest) {
  Schedule schedule({0, 1}, /*seconds=*/3600, /*jobs=*/1);
  std::array<double, 2> spent = {};
  while (spent[0] + spent[1] < 3600) {
    const Schedule::Turn turn = schedule.Next().value();
    schedule.Finish(turn, turn.seconds, turn.task == 0 ? 100 : 0);
    spent[turn.task] += turn.seconds;
  }
  EXPECT_GT(spent[0], 3 * spent[1]);
  EXPECT_GT(spent[1], 360);
}

TEST(Schedule, GivesEachATurnBeforeAnyHasASecond) {
  Schedule schedule({30, 10, 20}, /*seconds=*/60, /*jobs=*/1);
  for (const size_t task : {1, 2, 0}) {
    const Schedule::Turn turn = schedule.Next().value();
    EXPECT_EQ(turn.task, task);
    schedule.Finish(turn, turn.seconds, 1000);
  }
}

TEST(Schedule, JobsShareATaskOnlyIfThereIsNoOther) {
  Schedule schedule({0, 1}, /*seconds=*/60, /*jobs=*/3);
  EXPECT_EQ(schedule.Next().value().task, 0);
  EXPECT_EQ(schedule.Next().value().task, 1);
  schedule.Retire(0);
  EXPECT_EQ(schedule.Next().value().task, 1);
  schedule.Retire(1);
  EXPECT_FALSE(schedule.Next());
}

}  // namespace
}  // namespace tc
