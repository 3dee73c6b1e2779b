package ir

// LastUses returns, for each node, the last one that reads it. For an output that is
// len(p.Nodes), and for a node that nothing reads it is the node itself. So a value is
// dead once its last use is done. Only the needed nodes count as readers, or with nil all.
func (p *Program) LastUses(needed []bool) []Ref {
	last := make([]Ref, len(p.Nodes))
	for r := range Ref(len(p.Nodes)) {
		Pace(r)
		last[r] = r
		if needed != nil && !needed[r] {
			continue
		}
		for _, operand := range p.Operands(r) {
			last[operand] = r
		}
	}
	for _, r := range p.Outputs {
		last[r] = Ref(len(p.Nodes))
	}
	return last
}
