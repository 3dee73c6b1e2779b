package tablefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/base/memory"
)

const maxText = 2 << 30

var errTooLarge = fmt.Errorf("it is larger than the limit of %d GiB for a table: use a .npy file", maxText>>30)

// readText returns a file as UTF-8, with a line feed at the end of each line.
func readText(file io.Reader, size int64) ([]byte, error) {
	text, err := readAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), size)
	if err != nil {
		return nil, err
	}
	endLines(text)
	if utf8.Valid(text) {
		return text, nil
	}
	// The Windows code pages of Europe agree on digits, and on the marks between thousands.
	if err := memory.Reserve(len(text), 2); err != nil {
		return nil, err
	}
	return charmap.Windows1252.NewDecoder().Bytes(text)
}

func readAll(file io.Reader, size int64) ([]byte, error) {
	if size > maxText {
		return nil, errTooLarge
	}
	if err := memory.Reserve(int(size), 1); err != nil {
		return nil, err
	}
	text := bytes.NewBuffer(make([]byte, 0, max(size, 0)+bytes.MinRead))
	for {
		host.Poll()
		n, err := io.CopyN(text, file, 1<<20)
		switch {
		case bytes.IndexByte(text.Bytes()[text.Len()-int(n):], 0) >= 0:
			return nil, errors.New("it is neither a .npy file nor text: save it as CSV")
		case text.Len() > maxText:
			return nil, errTooLarge
		case errors.Is(err, io.EOF):
			return text.Bytes(), nil
		case err != nil:
			return nil, err
		}
	}
}

// endLines turns a lone carriage return into the line feed that encoding/csv wants.
func endLines(text []byte) {
	for i, c := range text {
		if c == '\r' && !bytes.HasPrefix(bytes.TrimLeft(text[i:min(i+3, len(text))], "\r"), newline) {
			text[i] = '\n'
		}
	}
}
