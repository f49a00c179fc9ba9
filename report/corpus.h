// What a corpus holds, and what was done to it.
#ifndef REPORT_CORPUS_H_
#define REPORT_CORPUS_H_

#include <string>
#include <vector>

#include "run/corpus/corpus_commands.h"
#include "run/corpus/corpus_entries.h"

namespace tc {

// A line for each file, and a total.
std::string EntriesTable(const std::vector<CorpusEntry>& entries);
std::string JsonEntries(const std::vector<CorpusEntry>& entries,
                        const std::vector<std::string>& errors);

// A line for each step, and a total.
std::string ChangesReport(const CorpusChanges& changes, bool dry_run);

}  // namespace tc

#endif  // REPORT_CORPUS_H_
