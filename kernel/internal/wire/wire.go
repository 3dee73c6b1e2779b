// Package wire turns Jupyter messages into signed frames and back.
package wire

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strconv"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/nabla-go/nabla/internal/base/about"
)

const delimiter = "<IDS|MSG>"

var schemes = map[string]func() hash.Hash{
	"hmac-sha1":   sha1.New,
	"hmac-sha224": sha256.New224,
	"hmac-sha256": sha256.New,
	"hmac-sha384": sha512.New384,
	"hmac-sha512": sha512.New,
}

// A Message is what a peer sent, with its signature checked.
type Message struct {
	// Route is the frames ahead of the message, which a reply repeats.
	Route    [][]byte
	ID, Type string
	Session  string
	ParentID string
	Content  json.RawMessage
	Metadata json.RawMessage
	// header is kept as sent, since it becomes the parent header of the answers.
	header []byte
}

type header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

// A Codec signs and checks the messages of one session. It is safe for concurrent use.
type Codec struct {
	key     []byte
	hash    func() hash.Hash
	session string
	sent    atomic.Uint64
	seen    signatures
}

// NewCodec returns a Codec for a connection file's scheme and key. An empty
// key turns signing off.
func NewCodec(scheme, key string) (*Codec, error) {
	newHash, known := schemes[scheme]
	if !known && key != "" {
		return nil, fmt.Errorf(`"signature_scheme" is %q; use "hmac-sha256"`, scheme)
	}
	return &Codec{key: []byte(key), hash: newHash, session: rand.Text()}, nil
}

func (c *Codec) sign(parts [][]byte) []byte {
	if len(c.key) == 0 {
		return nil
	}
	mac := hmac.New(c.hash, c.key)
	for _, part := range parts {
		mac.Write(part)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

// Decode checks and parses frames. It refuses a message that it has seen lately.
func (c *Codec) Decode(frames [][]byte) (*Message, error) {
	start := slices.IndexFunc(frames, func(frame []byte) bool { return string(frame) == delimiter })
	if start < 0 || len(frames) < start+6 {
		return nil, errors.New("it lacks frames")
	}
	signature, parts := frames[start+1], frames[start+2:start+6]
	if len(c.key) > 0 {
		if !hmac.Equal(signature, c.sign(parts)) {
			return nil, errors.New("its signature is wrong")
		}
		if !c.seen.add(string(signature)) {
			return nil, errors.New("it repeats an earlier one")
		}
	}
	var own, parent struct {
		ID      string `json:"msg_id"`
		Type    string `json:"msg_type"`
		Session string `json:"session"`
	}
	// Every subscriber gets this header back, so it must be one that they can parse.
	if !utf8.Valid(parts[0]) || json.Unmarshal(parts[0], &own) != nil || own.Type == "" {
		return nil, errors.New("its header is malformed")
	}
	if json.Unmarshal(parts[1], &parent) != nil {
		return nil, errors.New("its parent header is malformed")
	}
	return &Message{Route: frames[:start], ID: own.ID, Type: own.Type, Session: own.Session, ParentID: parent.ID, Metadata: parts[2], Content: parts[3], header: parts[0]}, nil
}

// Encode returns the frames and the id of a new message. parent may be nil.
func (c *Codec) Encode(route [][]byte, parent *Message, kind string, content any) (frames [][]byte, id string, err error) {
	return c.EncodeWith(route, parent, kind, nil, content)
}

// EncodeWith is Encode for a message with metadata.
func (c *Codec) EncodeWith(route [][]byte, parent *Message, kind string, metadata map[string]any, content any) (frames [][]byte, id string, err error) {
	body, err := marshal(content)
	if err != nil {
		return nil, "", err
	}
	id = c.session + "_" + strconv.FormatUint(c.sent.Add(1), 10)
	head, err := marshal(header{
		ID: id, Type: kind, Session: c.session, Username: "kernel", Version: about.Protocol,
		Date: time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"),
	})
	if err != nil {
		return nil, "", err
	}
	parts := [][]byte{head, []byte("{}"), []byte("{}"), body}
	if parent != nil {
		parts[1] = parent.header
	}
	if metadata != nil {
		if parts[2], err = marshal(metadata); err != nil {
			return nil, "", err
		}
	}
	return slices.Concat(route, [][]byte{[]byte(delimiter), c.sign(parts)}, parts), id, nil
}

func marshal(v any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}
