//go:build !linux

package cli

func spareAddresses() {}
