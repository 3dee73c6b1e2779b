package tensor_test

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/nabla-go/nabla/tensor"
)

func ExampleOf() {
	t := tensor.Of([][]float64{{1, 2, 3}, {4, 5, 6}})
	fmt.Println(t.Shape(), t.DType(), t.At(1, 0))
	// Output: [2 3] float64 4
}

func ExampleLinspace() {
	fmt.Println(tensor.Linspace(0, 1, 5))
	// Output: [0 0.25 0.5 0.75 1]
}

func ExampleRand() {
	random := tensor.Rand(1) // the same seed gives the same numbers on every machine
	samples := random.Normal(10_000, 2)
	fmt.Printf("%v %.1f\n", samples.Shape(), tensor.Mul(samples, samples).Mean(0))
	// Output: [10000 2] [1.0 1.0]
}

func ExampleAdd() {
	column := tensor.Of([][]float64{{10}, {20}})
	row := []float64{1, 2, 3}
	fmt.Println(tensor.Add(column, row)) // in a cell: column + tensor.Of(row)
	// Output: [[11 12 13] [21 22 23]]
}

func ExampleExp() {
	fmt.Printf("%.3f\n", tensor.Exp(tensor.Of([]float64{0, 1, 2})))
	// Output: [1.000 2.718 7.389]
}

func ExampleWhere() {
	x := tensor.Of([]float64{-2, -1, 3})
	fmt.Println(tensor.Where(tensor.Greater(x, 0), x, 0))
	// Output: [0 0 3]
}

func ExampleTensor_Sum() {
	t := tensor.Of([][]float64{{1, 2, 3}, {4, 5, 6}})
	fmt.Println(t.Sum(), t.Sum(0), t.Sum(1, tensor.KeepAxes))
	// Output: 21 [5 7 9] [[6] [15]]
}

func ExampleSoftmax() {
	scores := tensor.Of([][]float64{{0, 0}, {1000, 1001}})
	fmt.Printf("%.2f\n", tensor.Softmax(scores, 1))
	// Output: [[0.50 0.50] [0.27 0.73]]
}

func ExampleTensor_Reshape() {
	t := tensor.Arange(6).Reshape(2, -1)
	fmt.Println(t, t.Transpose())
	// Output: [[0 1 2] [3 4 5]] [[0 3] [1 4] [2 5]]
}

func ExampleTensor_Slice() {
	t := tensor.Arange(6).Reshape(2, 3)
	fmt.Println(t.Slice(1, 0, 2), t.Index(1))
	// Output: [[0 1] [3 4]] [3 4 5]
}

func ExampleTake() {
	t := tensor.Of([]float64{10, 20, 30})
	fmt.Println(tensor.Take(t, []int{2, 0, 0}, 0))
	// Output: [30 10 10]
}

func ExampleConcat() {
	a := tensor.Of([]float64{1, 2})
	b := tensor.Of([]float64{3, 4})
	fmt.Println(tensor.Concat(0, a, b), tensor.Stack(0, a, b))
	// Output: [1 2 3 4] [[1 2] [3 4]]
}

func ExampleTensor_MatMul() {
	turn := tensor.Of([][]float64{{0, -1}, {1, 0}})
	fmt.Println(turn.MatMul(tensor.Of([]float64{3, 4})))
	// Output: [-4 3]
}

func ExampleEinsum() {
	a := tensor.Of([][]float64{{1, 2}, {3, 4}})
	fmt.Println(tensor.Einsum("ij,ji->", a, a)) // the trace of a times a
	// Output: 29
}

func ExampleSolve() {
	a := tensor.Of([][]float64{{2, 1}, {1, 3}})
	b := tensor.Of([]float64{3, 5})
	fmt.Printf("%.1f\n", tensor.Solve(a, b))
	// Output: [0.8 1.4]
}

func ExampleEigh() {
	values, _ := tensor.Eigh(tensor.Of([][]float64{{2, 1}, {1, 2}}))
	fmt.Printf("%.1f\n", values)
	// Output: [1.0 3.0]
}

func ExampleTensor_As() {
	t := tensor.Of([]float64{0.5, 2.5}).As(tensor.Float32)
	fmt.Println(t.DType(), t.Float64s())
	// Output: float32 [0.5 2.5]
}

func ExampleLoad() {
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "fall.csv")
	_ = os.WriteFile(path, []byte("time,height\n0,20\n1,15.1\n"), 0o600)

	table, err := tensor.Load(path)
	fmt.Println(table, err)
	// Output: [[0 20] [1 15.1]] <nil>
}
