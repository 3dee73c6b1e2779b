//go:build go1.28

package rtype

// To take on a new Go, compare its internal/abi with abi.go, give it a file
// like go127.go, move this file's constraint up, and add it to .ci/run.
const _ int = "nabla's kernel builds only with Go 1.26 and 1.27: set GOTOOLCHAIN=go1.27.0, or get a newer nabla"
