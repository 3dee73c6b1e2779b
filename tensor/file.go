package tensor

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/array/npyfile"
	"github.com/nabla-go/nabla/internal/array/tablefile"
	"github.com/nabla-go/nabla/internal/base/atomicfile"
	"github.com/nabla-go/nabla/internal/base/fault"
	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/calculus/trace"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Load reads a NumPy .npy file, or a table of numbers as a spreadsheet saves
// it: CSV or TSV, with or without a header, with decimal points or commas.
//
// A table gives a Float64 tensor of rank 2, in which an empty cell is NaN. Any
// other cell that is no number is an error that gives its row and column.
func Load(path string) (Tensor, error) {
	a, err := readFile(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return Tensor{}, fmt.Errorf("cannot load %s: %w", path, err)
	}
	return wrap(ir.FromArray(a)), nil
}

func readFile(path string) (*array.Array, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size := int64(-1)
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		size = info.Size()
	}
	buffered := bufio.NewReaderSize(file, 1<<16)
	start, err := buffered.Peek(buffered.Size())
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case npyfile.Begins(start) || extension(path) == ".npy":
		return npyfile.Read(buffered, size)
	}
	return tablefile.Read(buffered, size)
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Save writes t in the format that the path ends in: .npy, which keeps any
// shape and dtype, or .csv or .tsv, which hold real numbers up to rank 2.
// If it fails or is interrupted, a file that was at the path stays as it was.
func (t Tensor) Save(path string) error {
	if t.ir().Varied() {
		trace.Refuse(t.ir(), fault.New("cannot differentiate through Save: a file keeps no derivative").
			Advise("Save StopGrad(t) to keep just the numbers."))
	}
	write, err := writerFor(extension(path), t.ir().Peek())
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	content, sink := io.Pipe()
	defer content.Close()
	go func() { sink.CloseWithError(write(sink)) }()
	return atomicfile.Write(path, interruptible{content}, 0o666)
}

func writerFor(extension string, a *array.Array) (func(io.Writer) error, error) {
	if extension == ".npy" {
		return func(w io.Writer) error { return npyfile.Write(w, a) }, nil
	}
	separator, ok := map[string]byte{".csv": ',', ".tsv": '\t'}[extension]
	if !ok {
		return nil, errors.New("its name must end in .npy, .csv or .tsv")
	}
	return func(w io.Writer) error { return tablefile.Write(w, a, separator) }, tablefile.Holds(a.Type)
}

type interruptible struct{ io.Reader }

func (r interruptible) Read(p []byte) (int, error) {
	host.Poll()
	return r.Reader.Read(p)
}
