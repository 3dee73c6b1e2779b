// Package generic has, in its folders, bodies for the generic functions and
// types of the standard library, since a cell cannot instantiate compiled ones.
// Each behaves as its namesake, whose documentation it shares.
//
// They are interpreted, and their values may hold traced floats. So they are
// plain Go, and hand no element to compiled code.
package generic
