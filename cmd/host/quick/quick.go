// Package quick passes a plain `bridle do` on to the host of its session, and exits with the
// answer, before the rest of the program has been initialised. That takes longer than a click.
//
// Go initialises a package as soon as its imports are ready, so this one must import next to nothing.
//
// A call is the session's name, the BRIDLE_ variables, an empty field and the arguments, each
// ended by a NUL, after four bytes of length. The answer is an exit status, standard output, a NUL
// and standard error.
package quick

// Suffix ends the name of a host's socket for these calls, and of each session's link to it.
const Suffix = ".quick"

// Declined is the status which means that nothing was done, and the whole program must do it.
const Declined = 255
