package flat

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla-go/nabla/internal/array"
)

// A jacobian is a plan for all derivatives at about the cost of one.
//
// Most cells of a list of residuals or equations lead to just one output, which owns them. One reverse sweep
// serves all outputs on their own cells. The cells that outputs share get their whole gradients, going forward.
type jacobian struct {
	rows, columns int
	// own are the edges into owned cells. An input's place is taken by that of its element in the matrix.
	own []edge
	// In the shared edges, and the operands of the links, a cell's place is taken by that of its gradient.
	shared []edge
	// links lead from a shared cell to an owned one.
	links []link
	// changes has the cotangents of the cells, then a 1, and then the matrix.
	changes   []float64
	gradients []float64
	seeds     []cell
}

type link struct {
	edge
	row int32
}

// What may stand in the place of a cell's owner, which is a row counted from 1.
const unused, sharedCell = 0, -1

// mostShared is how many numbers the shared gradients may have.
const mostShared = 1 << 22

// Jacobian returns the matrix of the derivative, a column after another, until the next call.
// It returns nil where a Push for each column is the better way.
func (l *Linear) Jacobian() []float64 {
	if l.jacobian == nil {
		l.jacobian = l.planJacobian()
	}
	j, x := l.jacobian, l.cells
	if j.changes == nil {
		return nil
	}
	d, n := j.changes, j.columns
	clear(d)
	for _, output := range j.seeds {
		d[output] = 1
	}
	pullAlong(j.own, x, d)
	matrix := d[len(d)-j.rows*n:]
	if j.gradients == nil {
		return matrix
	}
	gradient := func(c cell) []float64 { return j.gradients[int(c)*n:][:n] }
	clear(j.gradients[n*n:])
	for _, e := range j.shared {
		floats.AddScaled(gradient(e.result), x[e.slope], gradient(e.operand))
	}
	for _, e := range j.links {
		weight := d[e.result] * x[e.slope]
		for column, slope := range gradient(e.operand) {
			matrix[column*j.rows+int(e.row)] += weight * slope
		}
	}
	return matrix
}

func (l *Linear) planJacobian() *jacobian {
	j := &jacobian{rows: len(l.f.outputs), columns: l.f.movingInputs}
	one, owners := cell(len(l.f.cells)), l.owners()
	size := int(one) + 1 + j.rows*j.columns
	if size > math.MaxInt32 {
		return j
	}
	element := func(row int32, input cell) cell { return one + 1 + (input-firstInput)*cell(j.rows) + row }
	isInput := func(c cell) bool { return firstInput <= c && int(c) < firstInput+j.columns }
	// The gradients of the inputs come first.
	places := map[cell]cell{}
	placeOf := func(c cell) cell {
		if isInput(c) {
			return c - firstInput
		}
		return places[c]
	}
	j.own = make([]edge, 0, len(l.edges))
	for _, e := range l.edges {
		switch owner := owners[e.result]; {
		case owner == unused:
		case owner == sharedCell:
			if _, known := places[e.result]; !known {
				places[e.result] = cell(j.columns + len(places))
			}
			j.shared = append(j.shared, edge{places[e.result], placeOf(e.operand), e.slope})
		case isInput(e.operand):
			j.own = append(j.own, edge{e.result, element(owner-1, e.operand), e.slope})
		case owners[e.operand] == sharedCell:
			j.links = append(j.links, link{edge{e.result, places[e.operand], e.slope}, owner - 1})
		default:
			j.own = append(j.own, e)
		}
	}
	// An output that no row owns is linked to its row as if by a factor of 1.
	j.seeds = append(make([]cell, 0, j.rows+1), one)
	for row, output := range l.f.outputs {
		switch _, moves := places[output]; {
		case isInput(output):
			j.own = append(j.own, edge{one, element(int32(row), output), l.one})
		case moves:
			j.links = append(j.links, link{edge{one, places[output], l.one}, int32(row)})
		default:
			j.seeds = append(j.seeds, output)
		}
	}
	j.allocate(size, len(places))
	return j
}

// allocate makes room for the sweeps, unless the shared cells are too many.
func (j *jacobian) allocate(changes, shared int) {
	n := j.columns
	if shared > 0 {
		if (n+shared)*n > mostShared {
			return
		}
		j.gradients = make([]float64, (n+shared)*n)
		for i := range n {
			j.gradients[i*n+i] = 1
		}
	}
	array.Reserve(changes, 8)
	j.changes = make([]float64, changes)
}

// owners returns that of each cell.
func (l *Linear) owners() []int32 {
	owners := make([]int32, len(l.f.cells))
	claim := func(c cell, owner int32) {
		if owners[c] == unused {
			owners[c] = owner
		} else if owners[c] != owner {
			owners[c] = sharedCell
		}
	}
	for row, output := range l.f.outputs {
		claim(output, int32(row+1))
	}
	for _, e := range slices.Backward(l.edges) {
		if owner := owners[e.result]; owner != unused {
			claim(e.operand, owner)
		}
	}
	return owners
}
