// Package golden runs the commands of cmd/proflens/testdata/golden on inputs
// that are the same on every run, so that their output can be kept and compared.
//
// A file COMMAND.cases has a case on each line, as "NAME: SHELL COMMAND". It runs
// in the folder that [Inputs] makes, once for each of [Formats]. In it,
//
//   - proflens is the program with that --format, and $PROFLENS the program alone;
//   - $OUT is a free path, and a text file written there is part of the output.
//
// A line "mask REGEXP" hides, in the cases below it, what varies between runs or
// machines: the first group of each match, or else the match is dropped. Those
// cases also lose the padding of their columns. A line "formats NAME..." sets the
// formats of the cases below it.
package golden
