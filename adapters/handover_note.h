// An ELF note, by which `tensorcheck` knows a program that takes its commands.
// Just one source file of a program includes this.
#ifndef ADAPTERS_HANDOVER_NOTE_H_
#define ADAPTERS_HANDOVER_NOTE_H_

// The sizes of the owner's name and of the contents, the type, and the name.
asm(R"(
    .pushsection .note.tensorcheck, "a", %note
    .balign 4
    .long 12, 0, 1
    .asciz "tensorcheck"
    .popsection
)");

#endif  // ADAPTERS_HANDOVER_NOTE_H_
