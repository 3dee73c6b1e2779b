package npyfile

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/memory"
)

// memberSuffix ends the name of each file in an archive.
const memberSuffix = ".npy"

// BeginsArchive reports whether a file that starts with these bytes is a zip file, as a .npz archive is.
func BeginsArchive(start []byte) bool { return strings.HasPrefix(string(start), "PK\x03\x04") }

// An Archive is an open .npz file: a zip file of named arrays.
type Archive struct{ members map[string]*zip.File }

// OpenArchive reads an archive's list of contents, and unpacks nothing.
func OpenArchive(file io.ReaderAt, size int64) (*Archive, error) {
	reader, err := zip.NewReader(file, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // its names never become paths
		return nil, fmt.Errorf("it is not a .npz archive, or it is cut short: %w", err)
	}
	a := &Archive{members: map[string]*zip.File{}}
	for _, member := range reader.File {
		name, isArray := strings.CutSuffix(member.Name, memberSuffix)
		if !isArray || strings.HasPrefix(name, "__MACOSX/") {
			continue
		}
		if a.members[name] != nil {
			return nil, fmt.Errorf("it holds two arrays named %q", name)
		}
		a.members[name] = member
	}
	if len(a.members) == 0 && len(reader.File) > 0 {
		return nil, errors.New("it is a zip file that holds no .npy file")
	}
	return a, nil
}

// Names returns the names of the arrays, in order.
func (a *Archive) Names() []string { return slices.Sorted(maps.Keys(a.members)) }

// Read returns the arrays that have these names. If they would not fit in memory together, it unpacks none.
func (a *Archive) Read(names []string) ([]*array.Array, error) {
	need := 0.0 // a float64 cannot overflow
	for _, name := range names {
		err := a.unpack(name, func(member io.Reader, _ int64) error {
			t, err := typeOf(member)
			need += float64(t.Size()) * float64(t.DType.Bytes())
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if err := memory.Reserve(int(min(need, math.MaxInt/2)), 1); err != nil {
		return nil, fmt.Errorf("its arrays claim too much: %w", err)
	}
	arrays := make([]*array.Array, len(names))
	for i, name := range names {
		err := a.unpack(name, func(member io.Reader, size int64) (err error) {
			if arrays[i], err = Read(member, size); err != nil {
				return err
			}
			return checkEnd(member)
		})
		if err != nil {
			return nil, err
		}
	}
	return arrays, nil
}

func (a *Archive) unpack(name string, read func(member io.Reader, size int64) error) error {
	member, err := a.members[name].Open()
	if err == nil {
		defer member.Close()
		err = read(member, int64(min(a.members[name].UncompressedSize64, math.MaxInt64)))
	}
	if errors.Is(err, zip.ErrChecksum) {
		err = errors.New("it is damaged: its checksum is wrong")
	}
	if err != nil {
		return fmt.Errorf("array %q: %w", name, err)
	}
	return nil
}

// checkEnd reads past the last element, which is when archive/zip compares the checksum.
func checkEnd(member io.Reader) error {
	switch _, err := io.ReadFull(member, make([]byte, 1)); {
	case err == nil:
		return errors.New("it is damaged: it holds more than its header claims")
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}

// WriteArchive writes arrays as numpy.savez does, in the order of their names.
func WriteArchive(w io.Writer, arrays map[string]*array.Array) error {
	archive := zip.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		const newYear1980 = 1<<5 | 1 // the format's first day, so that equal arrays give equal files
		member, err := archive.CreateHeader(&zip.FileHeader{
			Name:         name + memberSuffix,
			Method:       zip.Store,
			ModifiedDate: newYear1980,
		})
		if err != nil {
			return err
		}
		if err := Write(member, arrays[name]); err != nil {
			return err
		}
	}
	return archive.Close()
}
