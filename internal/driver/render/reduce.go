package render

import (
	"fmt"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

// An item combines at most runLength values into a run, and maxRuns runs into
// its sum. That bounds the rounding error; what is longer takes another pass.
const (
	runLength = 16
	maxRuns   = 64
)

const (
	warp          = 32  // items whose loads coalesce
	groupsPerCore = 8   // that keep a device busy
	alongSums     = 64  // of a lone item that goes along a row
	acrossSums    = 512 // of one that goes across outputs
	minAcross     = 8   // outputs that repay doing so
)

// partials holds the programs that read the results of an earlier pass.
var partials = func() (programs [dtype.Complex128 + 1][1]kernel.Instr) {
	for t := range programs {
		programs[t][0].Type = dtype.DType(t)
	}
	return programs
}()

// Reduce combines the values of c's program by r along each axis whose bit is set, and overwrites c.Out.
func (p *Planner) Reduce(r kernel.Reduction, axes uint64, c *kernel.Call) error {
	p.bind(c, ^axes)
	l := &p.launch
	t := l.result()
	if !r.Suits(t) {
		return fmt.Errorf("%v is not defined for %v", r, t)
	}
	if extent(p.kept) == 0 {
		return nil
	}
	for i := range p.axes {
		p.axes[i].stride[0] = 0
	}
	lead := p.largestInput()
	p.axes, p.kept = normalize(p.axes, lead), normalize(p.kept, lead)
	for pass := 0; ; pass++ {
		l.reduction = r
		g := p.divide(lead, pass)
		slices := g.slices()
		if slices == 1 {
			return p.run(&g, g.blocks)
		}

		// Each slice leaves dense results in scratch memory, for the next pass to combine.
		var final [maxAxes]int
		g.pitch = t.Size()
		for i := range p.kept {
			a := &p.kept[i]
			final[i], a.stride[0], g.pitch = a.stride[0], g.pitch, g.pitch*a.n
		}
		scratch, err := p.runner.Scratch(pass, slices*g.pitch)
		if err != nil {
			return err
		}
		g.across, l.Buffers[0], p.offset[0] = p.kept[0], scratch, 0
		if err := p.run(&g, g.blocks*slices); err != nil {
			return err
		}

		for i := range p.kept {
			p.kept[i].stride = [maxOperands]int{final[i], p.kept[i].stride[0]}
		}
		p.axes = append(p.axes[:0], axis{slices, [maxOperands]int{1: g.pitch}})
		l.signature, l.Buffers = signature{program: partials[t][:]}, append(l.Buffers[:0], c.Out.Handle, scratch)
		p.offset[0], p.offset[1], p.size[1], lead = c.Out.Offset, 0, t.Size(), 1
	}
}

// largestInput returns the operand that is broadcast least, whose order is the one to follow.
func (p *Planner) largestInput() (lead int) {
	most := 0
	for k := 1; k < len(p.launch.Buffers); k++ {
		bytes := p.size[k]
		for _, axes := range [...][]axis{p.axes, p.kept} {
			for i := range axes {
				if axes[i].stride[k] != 0 {
					bytes *= axes[i].n
				}
			}
		}
		if bytes > most {
			lead, most = k, bytes
		}
	}
	return lead
}

// divide picks the class of a pass, and shares it among groups and items.
func (p *Planner) divide(lead, pass int) grid {
	l := &p.launch
	g := grid{along: p.axes[0], outer: p.axes[1:], across: p.kept[0], kept: p.kept[1:], strips: p.kept[0].n}
	group, n, rows, outputs := l.target.Group, g.along.n, extent(g.outer), extent(p.kept)
	inner := g.along.pace(lead) <= g.across.pace(lead) // the values of one output are neighbours
	sums := 1                                          // that share a row
	l.class, g.lanes, g.team = teams, 1, 1
	switch {
	case group > 1 && inner:
		g.lanes = min(group, powerOf2(n), max(warp, powerOf2(n/runLength)))
		g.team = max(g.lanes, min(group/powerOf2(outputs), g.lanes*powerOf2(rows)))
		g.slotShift = log2(g.team)
	case group > 1:
		g.team = min(group/min(group, warp, powerOf2(outputs)), powerOf2(n*rows/runLength))
		g.lanes = min(g.team, powerOf2(n))
		g.memberShift = log2(group / g.team)
	case inner && n >= alongSums:
		l.class, l.adjacent, sums = along, p.adjacent(&g.along)&^1, alongSums
	case !inner && g.across.n >= minAcross && n*rows >= runLength:
		l.class, l.adjacent, g.strips = across, p.adjacent(&g.across)&^1, ceilDiv(g.across.n, acrossSums)
	}
	g.outputs = g.strips * extent(g.kept)
	g.blocks = ceilDiv(g.outputs, group/g.team)

	span, abreast := runLength*g.lanes*sums, g.team/g.lanes // a team's runs cover span elements of so many rows
	perRow, runs := max(ceilDiv(n, span), 1), maxRuns
	if group > 1 && pass == 0 { // few outputs would leave most of a GPU idle
		wanted := ceilDiv(groupsPerCore*l.target.Cores, g.blocks)
		runs = min(max(ceilDiv(perRow*ceilDiv(rows, abreast), wanted), 1), maxRuns)
	}
	perRow = min(perRow, runs)
	g.chunk, g.height = perRow*span, runs/perRow*abreast
	return g
}
