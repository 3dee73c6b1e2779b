//go:build !linux

package memory

func systemCeilings() []ceiling { return nil }
