package tensor_test

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/tensor"
)

func TestATensorSurvivesJSONAndGob(t *testing.T) {
	type holder struct{ T tensor.Tensor }
	floats := []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 5e-324, 1.0 / 3, math.MaxFloat64}
	for _, sent := range []tensor.Tensor{
		{},
		tensor.Of(floats),
		tensor.Of(floats).As(tensor.Float32),
		tensor.Of([][]complex128{{complex(math.Inf(1), 0.1)}, {complex(1, math.NaN())}}),
		tensor.Of(complex64(0.1 + 2i)),
		tensor.Of([]int64{math.MaxInt64, math.MinInt64 + 1}),
		tensor.Of(int32(0)),
		tensor.Of([]uint32{math.MaxUint32}),
		tensor.Of([]bool{true, false}),
		tensor.Of(false),
		tensor.Zeros(2, 0, 3),
	} {
		var viaJSON, viaGob holder
		var stream bytes.Buffer
		text, err := json.MarshalIndent(holder{sent}, "", " ")
		err = errors.Join(err, json.Unmarshal(text, &viaJSON),
			gob.NewEncoder(&stream).Encode(holder{sent}), gob.NewDecoder(&stream).Decode(&viaGob))
		if err != nil || described(viaJSON.T) != described(sent) || described(viaGob.T) != described(sent) {
			t.Errorf("%s came back as %s and %s, %v", described(sent), described(viaJSON.T), described(viaGob.T), err)
		}
	}
}

func TestBadJSONIsNoTensor(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                                     "it is not an object such as",
		`[1,2]`:                                  "it is not an object such as",
		`{"dtype":"real","shape":[],"data":[1]}`: `no dtype "real"`,
		`{"dtype":"int32","shape":[-1],"data":[]}`:               "negative",
		`{"dtype":"int32","shape":[2],"data":[1]}`:               "takes 2 elements, and the data has fewer",
		`{"dtype":"int32","shape":[],"data":[1,2]}`:              "the data has more",
		`{"dtype":"int32","shape":[1000000,1000000],"data":[1]}`: "the data has fewer",
		`{"dtype":"int32","shape":[1],"data":[1.5]}`:             "element 0 is 1.5, which is no int32",
		`{"dtype":"float32","shape":[1],"data":[null]}`:          "element 0 is null",
		`{"dtype":"complex64","shape":[1],"data":[[1]]}`:         "element 0 is [1]",
	} {
		if err := json.Unmarshal([]byte(text), new(tensor.Tensor)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
