//go:build !unix && !windows

package native

import "errors"

func allocate(int) ([]byte, error) { return nil, errors.ErrUnsupported }

func seal([]byte) error { return errors.ErrUnsupported }

func free([]byte) {}
