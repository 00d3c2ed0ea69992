// Package mux shares one gdb among the ranks of a node, so that their program's symbols are read once.
//
// gdb runs in non-stop mode, and has an inferior for each rank. Each rank speaks GDB/MI to the Server, as if to a
// gdb of its own in all-stop mode: commands act on its process, its threads are numbered from 1 and stop together,
// and it has its own breakpoints, convenience variables, value history and -gdb-set. No rank holds anything from one
// command to the next, so one that is slow, stopped or dead holds up no other.
//
// What real gdbs do, and what follows from it:
//   - A breakpoint has locations in all inferiors, so one for each rank would cost the square of their number.
//     Ranks share equal breakpoints, and a location is disabled in a rank that does not want it.
//   - Locations are numbered anew whenever any process loads a library. Only Python can disable the right one
//     without a race, and only since gdb 13. An older gdb, or one without Python, is not shared.
//   - The condition of each location is read among one inferior's symbols, so Python tests that of a shared one.
//   - If a breakpoint cannot be written into one process, no other may go on. So a process that has been killed is
//     cleared away, and one to which gdb is attaching has no breakpoints until its addresses are known.
//   - While gdb calls a function of a program it reads no commands, and any other stop makes it give up the call.
//     So the other ranks are stopped for it, also for one in a breakpoint's condition.
//   - For a vfork, as in system and popen, gdb stops that process's other threads. Another process that has an event
//     in the meantime is never let go on, and gdb 13 cannot go on from a catchpoint at a vfork. So gdb is told of none,
//     and the driver keeps breakpoints from the child.
//   - gdb waits for a process to which it attaches, detaches from or kills. It is asked to do the last two only
//     once all threads have stopped. It also waits for all processes whenever one loads its C library.
package mux
