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
	return load(path, func(file io.Reader, size int64, start []byte) (*array.Array, error) {
		if npyfile.Begins(start) || extension(path) == ".npy" {
			return npyfile.Read(file, size)
		}
		return tablefile.Read(file, size)
	})
}

// LoadColumns reads the columns of a table that have these names in its header, in any letter
// case. It gives a Float64 tensor with a column for each name, in which an empty cell or NA is
// NaN. The other columns may hold anything, such as labels and dates.
func LoadColumns(path string, names ...string) (Tensor, error) {
	return load(path, func(file io.Reader, size int64, start []byte) (*array.Array, error) {
		if npyfile.Begins(start) {
			return nil, errors.New("it is a .npy file, whose columns have no names: use Load")
		}
		return tablefile.ReadColumns(file, size, names)
	})
}

// A format reads a file that starts with the given bytes. Its size is negative if unknown.
type format func(file io.Reader, size int64, start []byte) (*array.Array, error)

func load(path string, read format) (Tensor, error) {
	a, err := readFile(path, read)
	if err != nil {
		return Tensor{}, explainLoad(path, err)
	}
	return wrap(ir.FromArray(a)), nil
}

func explainLoad(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return fmt.Errorf("cannot load %s: %w", path, err)
	}
	return nil
}

func readFile(path string, read format) (*array.Array, error) {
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
	case npyfile.BeginsArchive(start) && extension(path) == ".npz":
		return nil, errors.New("it is an archive of several arrays: use LoadAll")
	}
	return read(buffered, size, start)
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Save writes t in the format that the path ends in: .npy, which keeps any
// shape and dtype, or .csv or .tsv, which hold real numbers up to rank 2. A table
// gets a header if its columns are given names.
// If it fails or is interrupted, a file that was at the path stays as it was.
func (t Tensor) Save(path string, columns ...string) error {
	write, err := writerFor(extension(path), stored("Save", t.ir()), columns)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return writeFile(path, write)
}

// stored returns the numbers of v, for an operation that lets them leave the program.
func stored(op string, v ir.Value) *array.Array {
	if v.Varied() {
		trace.Refuse(v, fault.New("cannot differentiate through %s: a file keeps no derivative", op).
			Advise("Save StopGrad(t) to keep just the numbers."))
	}
	return v.Peek()
}

func writeFile(path string, write func(io.Writer) error) error {
	content, sink := io.Pipe()
	defer content.Close()
	go func() { sink.CloseWithError(write(sink)) }()
	return atomicfile.Write(path, interruptible{content}, 0o666)
}

func writerFor(extension string, a *array.Array, columns []string) (func(io.Writer) error, error) {
	separator, isTable := map[string]byte{".csv": ',', ".tsv": '\t'}[extension]
	switch {
	case extension == ".npy" && len(columns) > 0:
		return nil, errors.New("a .npy file has no names for its columns: use .csv or .tsv")
	case extension == ".npy":
		return func(w io.Writer) error { return npyfile.Write(w, a) }, nil
	case extension == ".npz":
		return nil, errors.New("a .npz archive holds named arrays: use SaveAll, or a .npy file")
	case !isTable:
		return nil, errors.New("its name must end in .npy, .csv or .tsv")
	}
	err := tablefile.Holds(a.Type)
	if err == nil && len(columns) > 0 {
		err = tablefile.CheckHeader(a.Type, columns)
	}
	return func(w io.Writer) error { return tablefile.Write(w, a, separator, columns...) }, err
}

type interruptible struct{ io.Reader }

func (r interruptible) Read(p []byte) (int, error) {
	host.Poll()
	return r.Reader.Read(p)
}
