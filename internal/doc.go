// Package internal holds the floors that the public packages stand on. From the bottom they are
// base, jupyter, machine, array, program, backend, inspect, calculus and show. Each imports only
// those below it, and never a public package. Each says in its package comment what holds throughout it.
//
// Beside them are cli, which is the command, and oracletest, which serves tests.
package internal
