// Package method holds the numerical methods behind package solve. They work on
// plain numbers, and know nothing of programs or derivatives beyond what they are handed.
package method
