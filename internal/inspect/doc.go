// Package inspect is the floor that reads programs for people: it explains a derivative,
// checks one, and writes one as a formula or as Go. It holds no code itself.
//
// These hold throughout the floor:
//
//   - It takes a program or a tape that has ended, and changes neither.
//   - What it knows of an operation, its name and spelling too, comes from that operation's entry.
//   - A finding names the user's line and the user's variables, by package naming.
//   - It gives text and numbers. How they are shown is decided above.
package inspect
