/* One kernel of f32, which the environment chooses and describes: KERNEL is a
 * row of the table below, and NAME, OP and CONTRACT replace its own. With
 * COPIES there are that many, each with a number after its name. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <tensorcheck/plugin.h>
#include <unistd.h>

typedef struct Call {
  const tc_call* raw;
  const float* x;
  float* y;
  int64_t n;
  int number; /* In this process, from 1. */
} Call;

static const char* Text(const char* variable, const char* otherwise) {
  const char* value = getenv(variable);
  return value != NULL ? value : otherwise;
}

static double Number(const char* variable, double otherwise) {
  const char* value = getenv(variable);
  return value != NULL ? strtod(value, NULL) : otherwise;
}

static int Then(const char* change) {
  return strcmp(Text("THEN", ""), change) == 0;
}

static int64_t Rows(Call c) {
  return c.raw->inputs[0].ndim > 0 ? c.raw->inputs[0].shape[0] : 1;
}

/* Each of these starts with y = -x. */

static tc_status Right(Call c) {
  (void)c;
  return TC_OK;
}

static tc_status Zeros(Call c) {
  const DLTensor* y = &c.raw->outputs[0];
  memset(c.y, 0, sizeof(float) * (y->ndim == 0 ? 1 : c.n));
  return TC_OK;
}

static tc_status AtOneSize(Call c) {
  if (c.n == 6007) c.y[0] += 3;
  return TC_OK;
}

static tc_status FromThree(Call c) {
  if (c.n >= 3) c.y[2] = 9;
  return TC_OK;
}

/* Faults that get accepted, and THEN says what else goes wrong. */

static tc_status BelowMinusFive(Call c) {
  for (int64_t i = 0; i < c.n; ++i) {
    const float x = c.x[i];
    if ((x < -5 && x > -6) || (Then("above five") && x > 5 && x < 6))
      c.y[i] = 0;
  }
  return TC_OK;
}

static tc_status KeepsNegatives(Call c) {
  for (int64_t i = 0; i < c.n; ++i) {
    if (c.x[i] <= -1 && c.x[i] > -100) c.y[i] = c.x[i];
    if (Then("zeros above two") && c.x[i] > 2 && c.x[i] < 3) c.y[i] = 0;
  }
  return TC_OK;
}

static tc_status Overflows(Call c) {
  for (int64_t i = 0; i < c.n; ++i) {
    const float size = fabsf(c.x[i]);
    if (size >= 1024 && size < INFINITY) {
      c.y[i] = Then("zeros") ? 0 : 7;
    } else if (Then("zeros") || Then("zeros elsewhere")) {
      c.y[i] = isfinite(size) ? 0 : c.y[i];
    } else if (Then("small values") && size >= 2 && size < 4) {
      c.y[i] = 7;
    }
  }
  return TC_OK;
}

static tc_status Imprecise(Call c) {
  for (int64_t i = 0; i < c.n; ++i) {
    const float size = fabsf(c.x[i]);
    const int is_worse = Then("worse") || (Then("worse in part") && size > 5);
    if (size >= 1 && size < 1e6F) c.y[i] *= is_worse ? 1.0001F : 1.0000005F;
  }
  return TC_OK;
}

/* Its error grows as x falls. */
static tc_status Cancels(Call c) {
  for (int64_t i = 0; i < c.n; ++i) {
    const float size = fabsf(c.x[i]);
    const volatile float sum = 1 + size;
    if (size >= 1e-6F && size < 1) c.y[i] = copysignf(sum - 1, c.y[i]);
    if (Then("zeros in part") && size > 4 && size < 80) c.y[i] = 0;
  }
  return TC_OK;
}

static tc_status LongTail(Call c) {
  if (c.n >= (Then("shorter") ? 300 : 2000)) c.y[c.n - 1] = 7;
  return TC_OK;
}

static tc_status RareTail(Call c) {
  const int is_often = Then("often") || (Then("often if large") && c.n > 1024);
  if (c.n >= 16 && (c.n % 16 == 3 || is_often)) c.y[c.n - 1] = 7;
  return TC_OK;
}

static tc_status RefusesEmpty(Call c) {
  return c.n == 0 || (Then("large") && c.n > 4096) ? TC_ERROR : TC_OK;
}

static tc_status LosesNan(Call c) {
  static int64_t planned_size = -1;
  static int64_t planned_rows;
  if (c.n != planned_size) {
    planned_size = c.n;
    planned_rows = Rows(c);
  }
  for (int64_t i = 0; i < c.n; ++i) {
    if (isnan(c.x[i])) c.y[i] = Then("abort") ? (abort(), 0.0F) : 0;
    if (Then("stale plan") && planned_rows != Rows(c)) c.y[i] = 7;
  }
  return TC_OK;
}

static tc_status SpoilsInput(Call c) {
  if (Then("zeros")) Zeros(c);
  if (c.n > 0) memset((float*)c.x, 0x55, sizeof(float));
  return TC_OK;
}

static tc_status HangsOnNan(Call c) {
  for (int64_t i = 0; i < c.n; ++i) {
    while (isnan(c.x[i]) || (Then("on three") && c.x[i] == 3)) pause();
  }
  return TC_OK;
}

/* Faults that one case does not show every time. */

static tc_status RunsOut(Call c) {
  while (c.number == 120) pause();
  return TC_OK;
}

static tc_status FirstCall(Call c) {
  if (c.number == 1 && c.n > 0) c.y[0] = 7;
  return TC_OK;
}

/* It is wrong once in all, if it can create that file. */
static tc_status Once(Call c) {
  if (c.number != 31 || fopen("once", "wx") == NULL) return TC_OK;
  if (Then("hang")) pause();
  return TC_ERROR;
}

static tc_status ByChance(Call c) {
  uint8_t dice = 0;
  return getrandom(&dice, 1, 0) == 1 && dice < 4 && c.n > 0 ? TC_ERROR : TC_OK;
}

static tc_status InSomeProcesses(Call c) {
  static uint8_t dice;
  if (c.number == 1 && getrandom(&dice, 1, 0) != 1) abort();
  return dice < 170 ? TC_ERROR : TC_OK;
}

static tc_status Tunes(Call c) {
  static char is_tuned[5];
  if (!is_tuned[c.n] || Then("always")) usleep(300000);
  is_tuned[c.n] = 1;
  if (Then("wrong") && c.n > 1) c.y[1] = 7;
  return TC_OK;
}

static tc_status SignallingNan(Call c) {
  for (int64_t i = 0; i < c.n; ++i) {
    uint32_t bits;
    memcpy(&bits, c.x + i, sizeof(bits));
    if (isnan(c.x[i]) && (bits & 0x400000) == 0) c.y[i] = INFINITY;
  }
  return TC_OK;
}

/* Kernels for large cases. */

static tc_status FromASize(Call c) {
  if (c.n >= (int64_t)Number("SIZE", 0)) c.y[c.n - 1] = 7;
  return TC_OK;
}

static tc_status Interpreted(Call c) {
  usleep((useconds_t)(c.n * 20));
  return TC_OK;
}

static tc_status HangsIfLarge(Call c) {
  while (c.n > 1 << 20) pause();
  return TC_OK;
}

/* Kernels that take too little. */

static tc_status Declines(Call c, tc_status status) {
  snprintf(c.raw->message, c.raw->message_size, "it needs AVX-1024");
  return status;
}

static tc_status TakesNone(Call c) { return Declines(c, TC_UNSUPPORTED); }

static tc_status TakesEasy(Call c) {
  int is_easy = c.n <= 64;
  for (int64_t i = 0; i < c.n; ++i) is_easy &= isfinite(c.x[i]) != 0;
  if (is_easy) return TC_OK;
  return Declines(c, Then("unavailable") ? TC_UNAVAILABLE : TC_UNSUPPORTED);
}

static tc_status Unavailable(Call c) { return Declines(c, TC_UNAVAILABLE); }

/* Right results, from accesses outside the tensors. */

static tc_status ReadsPast(Call c) {
  const volatile float* x = c.x;
  if (c.n > 0) (void)x[c.n - 1 + (int64_t)Number("BY", 1)];
  return TC_OK;
}

static tc_status ReadsWholeVectors(Call c) {
  const volatile float* x = c.x;
  for (int64_t i = c.n; i % 8 != 0; ++i) (void)x[i];
  return TC_OK;
}

static tc_status ReadsBefore(Call c) {
  const volatile float* x = c.x;
  if (c.n > 0) (void)x[-1];
  return TC_OK;
}

static tc_status WritesBack(Call c) {
  volatile float* y = c.y;
  if (c.n > 0) y[c.n] = y[c.n];
  return TC_OK;
}

static tc_status ReadsPastWorkspace(Call c) {
  const volatile char* scratch = c.raw->workspace(c.raw, 512);
  (void)scratch[512];
  return TC_OK;
}

/* Kernels that meddle with their process. */

static tc_status Closes(Call c) {
  for (int descriptor = 3; c.n > 1 && descriptor < 1024; ++descriptor)
    close(descriptor);
  return TC_OK;
}

static tc_status Forks(Call c) {
  if (c.number > 1) return TC_OK;
  const pid_t child = fork();
  if (child == 0) {
    sleep(60);
    _exit(0);
  }
  FILE* file = fopen("children", "a");
  fprintf(file, "%d\n", child);
  fclose(file);
  return TC_OK;
}

/* It says that it has begun, and then takes its time. */
static tc_status Dawdles(Call c) {
  if (c.number == 9) fclose(fopen("begun", "w"));
  usleep(20000);
  return TC_OK;
}

static const struct {
  const char* name;
  tc_status (*body)(Call);
} kTable[] = {{"right", Right},
              {"zeros", Zeros},
              {"at_one_size", AtOneSize},
              {"from_three", FromThree},
              {"overflows", Overflows},
              {"keeps_negatives", KeepsNegatives},
              {"below_minus_five", BelowMinusFive},
              {"imprecise", Imprecise},
              {"cancels", Cancels},
              {"long_tail", LongTail},
              {"rare_tail", RareTail},
              {"refuses_empty", RefusesEmpty},
              {"loses_nan", LosesNan},
              {"spoils_input", SpoilsInput},
              {"hangs_on_nan", HangsOnNan},
              {"runs_out", RunsOut},
              {"first_call", FirstCall},
              {"once", Once},
              {"by_chance", ByChance},
              {"in_some_processes", InSomeProcesses},
              {"tunes", Tunes},
              {"signalling_nan", SignallingNan},
              {"from_a_size", FromASize},
              {"interpreted", Interpreted},
              {"hangs_if_large", HangsIfLarge},
              {"takes_none", TakesNone},
              {"takes_easy", TakesEasy},
              {"unavailable", Unavailable},
              {"reads_past", ReadsPast},
              {"reads_whole_vectors", ReadsWholeVectors},
              {"reads_before", ReadsBefore},
              {"writes_back", WritesBack},
              {"reads_past_workspace", ReadsPastWorkspace},
              {"closes", Closes},
              {"forks", Forks},
              {"dawdles", Dawdles}};

static tc_status Run(const tc_call* raw, void* user) {
  static int calls;
  Call c = {raw, raw->inputs[0].data, raw->outputs[0].data, 1, ++calls};
  if (raw->inputs[0].dtype.bits != 32)
    return Declines(c, Then("unavailable") ? TC_UNAVAILABLE : TC_UNSUPPORTED);
  for (int axis = 0; axis < raw->inputs[0].ndim; ++axis)
    c.n *= raw->inputs[0].shape[axis];
  if (raw->outputs[0].ndim == raw->inputs[0].ndim) {
    for (int64_t i = 0; i < c.n; ++i) c.y[i] = -c.x[i];
  }
  for (size_t i = 0; i < sizeof(kTable) / sizeof(*kTable); ++i) {
    if (strcmp(kTable[i].name, user) == 0) return kTable[i].body(c);
  }
  return TC_ERROR;
}

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  enum { kMostCopies = 256 };
  static tc_kernel kernels[kMostCopies];
  static char names[kMostCopies][64];
  if (index >= (size_t)Number("COPIES", 1)) return NULL;
  snprintf(names[index], sizeof(names[index]), index == 0 ? "%s" : "%s%zu",
           Text("NAME", "mine"), index);
  kernels[index] = (tc_kernel){sizeof(tc_kernel),
                               names[index],
                               Text("OP", "negative"),
                               Text("CONTRACT", "{\"dtypes\": [\"f32\"]}"),
                               Run,
                               (void*)Text("KERNEL", "right")};
  return &kernels[index];
}
