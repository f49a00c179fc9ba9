// What campaigns keep beside a corpus's findings, under CORPUS/.campaigns.
#ifndef CORPUS_CAMPAIGN_FILES_H_
#define CORPUS_CAMPAIGN_FILES_H_

#include <filesystem>
#include <string>
#include <vector>

namespace tc {

// A kernel's own, which this creates.
std::filesystem::path CampaignFolder(const std::filesystem::path& corpus,
                                     const std::string& kernel);

// A fuzzer's inputs. They come in thousands, so many share a file.
struct StoredInputs {
  std::vector<std::string> inputs;  // Each once.
  std::vector<std::filesystem::path> files;
  std::vector<std::filesystem::path> damaged;  // Their whole inputs are read.
};

// From each LABEL-HASH.inputs in the folder.
StoredInputs ReadInputs(const std::filesystem::path& folder,
                        const std::string& label);

// Writes one file, and only then removes those that it stands for. So others
// may be doing the same, and a kill at any moment loses nothing.
void ReplaceInputs(const std::filesystem::path& folder,
                   const std::string& label,
                   const std::vector<std::string>& inputs,
                   const std::vector<std::filesystem::path>& files);

// Held while a finding is compared with the saved ones and saved, so that two
// processes do not save one fault. With no locks to be had it holds nothing.
class SavingLock {
 public:
  SavingLock(const std::filesystem::path& corpus, const std::string& kernel);
  SavingLock(const SavingLock&) = delete;
  ~SavingLock();

 private:
  int descriptor_ = -1;
};

}  // namespace tc

#endif  // CORPUS_CAMPAIGN_FILES_H_
