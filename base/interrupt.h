// Ctrl-C and SIGTERM, as a request to stop and to report what is known.
#ifndef BASE_INTERRUPT_H_
#define BASE_INTERRUPT_H_

namespace tc {

// Thrown by whatever waits for a worker, once the request has come.
struct Interrupted {};

// From now on they make that request, of this process and of its forks.
void CatchInterrupts();
// For a worker, in which they should do what a kernel expects.
void StopCatchingInterrupts();

bool IsInterrupted();

}  // namespace tc

#endif  // BASE_INTERRUPT_H_
