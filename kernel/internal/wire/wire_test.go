package wire

import (
	"bytes"
	"encoding/json"
	"testing"
)

// FuzzDecode signs what it makes up, so that it gets past the signature.
func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"msg_id":"1","msg_type":"execute_request"}`), []byte(`{}`), []byte(`{"code":""}`), uint8(7))
	f.Add([]byte("{\"msg_type\":\"\xff\"}"), []byte(`null`), []byte(``), uint8(7))
	f.Add([]byte(`{"msg_type":7}`), []byte(`[]`), []byte(delimiter), uint8(3))
	f.Fuzz(func(t *testing.T, header, parent, content []byte, count uint8) {
		codec, err := NewCodec("hmac-sha256", "key")
		if err != nil {
			t.Fatal(err)
		}
		parts := [][]byte{header, parent, []byte("{}"), content}
		frames := append([][]byte{[]byte("route"), []byte(delimiter), codec.sign(parts)}, parts...)
		frames = frames[:min(int(count), len(frames))]
		message, err := codec.Decode(frames)
		if err != nil {
			return
		}
		if _, err := codec.Decode(frames); err == nil {
			t.Error("a replay was accepted")
		}
		reply, _, err := codec.Encode(message.Route, message, "reply", nil)
		if err != nil {
			t.Fatal(err)
		}
		if !json.Valid(reply[4]) || !bytes.Equal(reply[4], header) {
			t.Errorf("the reply's parent is %q", reply[4])
		}
		if back, err := codec.Decode(reply); err != nil || back.ParentID != message.ID {
			t.Errorf("the reply decodes as %v, %v", back, err)
		}
	})
}
