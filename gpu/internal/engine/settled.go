package engine

import (
	"slices"
	"weak"

	"github.com/nabla-go/nabla/gpu/internal/plan"
)

// mostSettled is how many plans may have their settled slots kept.
const mostSettled = 16

// settled is what the settled steps of a plan last gave, as the order of some indices.
type settled struct {
	by   []identity
	kept []*block
}

// An identity tells an argument from all others, and does not keep it alive.
type identity struct {
	block weak.Pointer[block]
	bits  uint64
}

func (r *run) identities(p *plan.Plan) (by []identity) {
	for _, i := range p.SettledBy {
		by = append(by, identity{weak.Make(r.arguments[i].block), r.arguments[i].bits})
	}
	return by
}

// recall gives the run the plan's kept slots, if they were made from the same arguments.
func (r *run) recall(p *plan.Plan) bool {
	known, ok := r.settled[p]
	if !ok || !slices.Equal(known.by, r.identities(p)) {
		return false
	}
	for i, s := range p.Kept {
		r.blocks[s] = known.kept[i]
	}
	return true
}

func (r *run) remember(p *plan.Plan) {
	if len(p.Kept) == 0 {
		return
	}
	if _, known := r.settled[p]; !known && len(r.settled) == mostSettled {
		clear(r.settled)
	}
	made := settled{by: r.identities(p)}
	for _, s := range p.Kept {
		made.kept = append(made.kept, r.blocks[s])
	}
	r.settled[p] = made
}
