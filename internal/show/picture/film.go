package picture

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/draw"
	"time"
)

// A Film is an animated PNG that plays for ever. Whatever cannot play it, such
// as LaTeX, takes it for a plain PNG of its first frame.
type Film struct {
	// Pause is how long each frame stays.
	Pause time.Duration

	frames   int
	sequence uint32
	last     *image.RGBA
	body     bytes.Buffer
}

// Add appends a frame. It is laid on white, and cut or padded to the size of the first.
func (f *Film) Add(m image.Image) {
	whole := image.Rectangle{Max: m.Bounds().Size()}
	if f.last != nil {
		whole = f.last.Rect
	}
	frame := image.NewRGBA(whole)
	draw.Draw(frame, whole, image.White, image.Point{}, draw.Src)
	draw.Draw(frame, whole, m, m.Bounds().Min, draw.Over)

	const keepFrame, layOver = 0, 1
	control := numbers(f.next(), uint32(whole.Dx()), uint32(whole.Dy()), 0, 0)
	control = binary.BigEndian.AppendUint16(control, uint16(f.Pause.Milliseconds()))
	control = binary.BigEndian.AppendUint16(control, 1000)
	writeChunk(&f.body, "fcTL", append(control, keepFrame, layOver))
	pixels := compressChanges(frame, f.last)
	if f.last == nil {
		writeChunk(&f.body, "IDAT", pixels)
	} else {
		writeChunk(&f.body, "fdAT", append(numbers(f.next()), pixels...))
	}
	f.last = frame
	f.frames++
}

func (f *Film) next() uint32 {
	f.sequence++
	return f.sequence - 1
}

// compressChanges leaves clear each pixel that is as it was, which takes almost no room.
// image/png cannot serve, since it chooses a pixel format for each image and frames must share one.
func compressChanges(frame, before *image.RGBA) []byte {
	var packed bytes.Buffer
	packer := zlib.NewWriter(&packed)
	row := make([]byte, 1+frame.Stride) // the first byte says that the row is not filtered
	for start := 0; start < len(frame.Pix); start += frame.Stride {
		pixels := row[1:]
		copy(pixels, frame.Pix[start:])
		for x := 0; before != nil && x < len(pixels); x += 4 {
			if [4]byte(pixels[x:]) == [4]byte(before.Pix[start+x:]) {
				clear(pixels[x : x+4])
			}
		}
		_, _ = packer.Write(row) // a Buffer never fails
	}
	_ = packer.Close()
	return packed.Bytes()
}

// Len is about how many bytes the film takes so far.
func (f *Film) Len() int { return f.body.Len() }

// PNG returns the file. The film must have a frame.
func (f *Film) PNG() []byte {
	const depth, withAlpha, forEver = 8, 6, 0
	file := bytes.NewBufferString("\x89PNG\r\n\x1a\n")
	header := numbers(uint32(f.last.Rect.Dx()), uint32(f.last.Rect.Dy()))
	writeChunk(file, "IHDR", append(header, depth, withAlpha, 0, 0, 0))
	writeChunk(file, "acTL", numbers(uint32(f.frames), forEver))
	file.Write(f.body.Bytes())
	writeChunk(file, "IEND", nil)
	return file.Bytes()
}

func numbers(values ...uint32) (encoded []byte) {
	for _, value := range values {
		encoded = binary.BigEndian.AppendUint32(encoded, value)
	}
	return encoded
}

func writeChunk(file *bytes.Buffer, kind string, data []byte) {
	named := append([]byte(kind), data...)
	file.Write(numbers(uint32(len(data))))
	file.Write(named)
	file.Write(numbers(crc32.ChecksumIEEE(named)))
}
