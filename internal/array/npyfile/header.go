package npyfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"codeberg.org/sbinet/npyio/npy"
)

// maxHeader is the most that version 1 of the format can hold. Only records need more.
const maxHeader = math.MaxUint16

var errDamaged = errors.New("its .npy header is damaged")

// A header describes the data that follows it.
type header struct {
	dtype   string // such as <f8, or a list of a record's fields
	fortran bool
	shape   []int
}

// entry matches one key of a header's Python dict, with its value.
var entry = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`['"](descr|fortran_order|shape)['"]\s*:\s*(['"][^'"]*['"]|\[.*\]|True|False|\([^)]*\))`)
})

// readHeader also returns how many bytes it read. npyio's own parser knows only
// NumPy's spacing, and drops the last axis of what other writers save.
func readHeader(file io.Reader) (h header, size int64, err error) {
	const versionAt = len(npy.Magic)
	start := make([]byte, versionAt+2)
	if _, err := io.ReadFull(file, start); !Begins(start) {
		return h, 0, errors.New("it is not a .npy file: it does not start as one")
	} else if err != nil {
		return h, 0, errDamaged
	}
	width, ok := map[byte]int{1: 2, 2: 4, 3: 4}[start[versionAt]]
	if !ok {
		return h, 0, fmt.Errorf("it has version %d of the .npy format, and only 1 to 3 are read", start[versionAt])
	}
	var length [4]byte
	if _, err := io.ReadFull(file, length[:width]); err != nil || binary.LittleEndian.Uint32(length[:]) > maxHeader {
		return h, 0, errDamaged
	}
	text := make([]byte, binary.LittleEndian.Uint32(length[:]))
	if _, err := io.ReadFull(file, text); err != nil {
		return h, 0, errDamaged
	}
	h, err = parseHeader(string(text))
	return h, int64(len(start) + width + len(text)), err
}

func parseHeader(text string) (header, error) {
	values := map[string]string{}
	for _, found := range entry().FindAllStringSubmatch(text, -1) {
		values[found[1]] = found[2]
	}
	fortran, err := strconv.ParseBool(values["fortran_order"])
	lengths, isTuple := strings.CutPrefix(values["shape"], "(")
	if err != nil || !isTuple || values["descr"] == "" {
		return header{}, errDamaged
	}
	h := header{dtype: strings.Trim(values["descr"], `'"`), fortran: fortran}
	for word := range strings.FieldsFuncSeq(lengths, func(r rune) bool { return strings.ContainsRune(", )", r) }) {
		length, err := strconv.Atoi(strings.TrimSuffix(word, "L")) // Python 2 marks a long
		if err != nil || length < 0 {
			return header{}, errDamaged
		}
		h.shape = append(h.shape, length)
	}
	return h, nil
}

// bytes returns h as NumPy writes it.
func (h header) bytes() []byte {
	const alignment = 64 // NumPy's, for mapping a file into memory
	var shape strings.Builder
	for _, length := range h.shape {
		fmt.Fprintf(&shape, "%d,", length)
	}
	order := map[bool]string{false: "False", true: "True"}[h.fortran]
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", h.dtype, order, &shape)
	start := append(npy.Magic[:], 1, 0)
	text += strings.Repeat(" ", alignment-1-(len(start)+2+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16(start, uint16(len(text))), text...)
}
