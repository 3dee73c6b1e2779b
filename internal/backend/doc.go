// Package backend is what a device must do to run programs. With the packages under it, it is the
// floor that runs them: cpu and fuse on the host, and run wherever the values are.
//
// These hold throughout the floor:
//
//   - A back end runs finished programs, and knows nothing of derivatives. The CPU is one
//     like any other, and all pass the suite in backendtest.
//   - Package run alone chooses where a program runs. Nothing moves to another device or
//     loses width unless the program says so, and what a device cannot do is an error.
//   - A buffer never changes, and an [Executable] may run on many goroutines at once.
//   - A run fails as the operations done one by one would, and leaves its inputs as they were.
//   - Memory is made before the first step that writes it, and freed after the last that reads it.
package backend
