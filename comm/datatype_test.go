package comm_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/strewn-go/strewn/comm"
	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/dtype"
)

// A selection is a datatype, and the indices that it should select.
type selection struct {
	name    string
	t       comm.Datatype
	indices []int
}

// grid returns first + i*a + j*b for each i below m and j below n.
func grid(first, m, a, n, b int) (indices []int) {
	for i := range m {
		for j := range n {
			indices = append(indices, first+i*a+j*b)
		}
	}
	return indices
}

// selections includes the kinds of datatype that have broken MPI libraries.
func selections() []selection {
	e := comm.Element(dtype.Int32)
	return []selection{
		{"zero", comm.Datatype{}, nil},
		{"no copies", e.Contiguous(0), nil},
		{"copies of nothing", e.Vector(3, 0, 2).Contiguous(4), nil},
		{"contiguous", e.Contiguous(3).Contiguous(2).At(1), []int{1, 2, 3, 4, 5, 6}},
		{"vector", e.Vector(3, 2, 5), []int{0, 1, 5, 6, 10, 11}},
		{"vectors in a row", e.Vector(2, 1, 3).Contiguous(2), []int{0, 3, 4, 7}},
		{"padded vectors", e.Vector(2, 1, 3).Resized(6).Contiguous(2), []int{0, 3, 6, 9}},
		{"displaced by elements", e.Vector(2, 2, 4).At(3), []int{3, 4, 7, 8}},
		{"dense in another order", e.Vector(2, 1, 3).Resized(1).Contiguous(3), []int{0, 3, 1, 4, 2, 5}},
		{"reversed", e.Strided(4, []int{5}, []int{-1}), []int{4, 3, 2, 1, 0}},
		{"negative stride", e.Vector(3, 2, -4).At(9), []int{9, 10, 5, 6, 1, 2}},
		{"subarray", e.Subarray([]int{3, 4, 5}, []int{1, 2, 3}, []int{2, 1, 2}), []int{33, 34, 53, 54}},
		{"subarrays in a row", e.Subarray([]int{2, 3}, []int{0, 1}, []int{2, 1}).Contiguous(2), []int{1, 4, 7, 10}},
		{"indexed", e.Indexed([]int{7, 0, 50, 3}, []int{2, 1, 0, 3}), []int{7, 8, 0, 3, 4, 5}},
		{"indexed pairs", e.Contiguous(2).Indexed([]int{3, 0}, []int{1, 2}), []int{6, 7, 0, 1, 2, 3}},
		{"vector of indexed", e.Indexed([]int{2, 0}, []int{1, 1}).Vector(2, 1, 2), []int{2, 0, 8, 6}},
		{"many runs", e.Indexed(grid(897, 300, -3, 1, 0), slices.Repeat([]int{2}, 300)), grid(897, 300, -3, 2, 1)},
		{"many vectors", e.Vector(3, 1, 2).Indexed(grid(19, 20, -1, 1, 0), slices.Repeat([]int{1}, 20)), grid(95, 20, -5, 3, 2)},
		{"long rows", e.Vector(9, 700, 701), grid(0, 9, 701, 700, 1)},
		{"long transpose", e.Strided(99*70, []int{70, 100}, []int{1, -70}), grid(99*70, 70, 1, 100, -70)},
	}
}

// room returns the length of a buffer that holds the selection, and a little more.
func (s selection) room() int { return slices.Max(append([]int{0}, s.indices...)) + 2 }

func pick(v []int32, indices []int) (picked []int32) {
	for _, i := range indices {
		picked = append(picked, v[i])
	}
	return picked
}

// place puts picked at the first of the indices of v.
func place(v, picked []int32, indices []int) []int32 {
	for i, value := range picked {
		v[indices[i]] = value
	}
	return v
}

func (r *rank) checkDatatypes() {
	left, right := r.neighbours()
	for _, s := range selections() {
		r.context = s.name
		n, room := len(s.indices), s.room()
		src, lefts := r.buffer(values(r.id, 0, room)), values(left, 0, room)

		row := r.buffer(blanks(n))
		r.c.SendRecv(r.s, row, left, s.t.Of(src), right)
		expect(r, "sending", row, pick(lefts, s.indices))

		for _, sent := range []int{n, n * 2 / 3} {
			dst := r.buffer(blanks(room))
			r.c.SendRecv(r.s, s.t.Of(dst), left, src.Slice(0, sent), right)
			expect(r, "receiving", dst, place(blanks(room), lefts[:sent], s.indices))
		}

		r.c.SendRecv(r.s, s.t.Of(src), left, s.t.Of(src), right)
		expect(r, "replacing", src, place(values(r.id, 0, room), pick(lefts, s.indices), s.indices))

		r.checkAlltoallw(s, false)
		r.checkAlltoallw(s, true)
	}
	r.context = ""

	// A source may repeat elements, and a datatype may be dropped while in use.
	e, hold := comm.Element(dtype.Int32), make(chan struct{})
	dst, src := r.buffer(blanks(3*r.size)), r.buffer(values(r.id, 0, 2))
	r.s.Do(func() error { <-hold; return nil })
	sends := slices.Repeat([]comm.Datatype{e.Strided(1, []int{3}, []int{0})}, r.size)
	r.c.Alltoallw(r.s, dst, runs(slices.Repeat([]int{3}, r.size)), src, sends)
	clear(sends)
	runtime.GC()
	close(hold)
	var want []int32
	for rank := range r.size {
		want = append(want, slices.Repeat(values(rank, 1, 2), 3)...)
	}
	expect(r, "Alltoallw of repeated elements", dst, want)

	// A stride of minus one byte means something else to Open MPI.
	bytes, reversed := comm.Element(dtype.Uint8), make([]comm.Datatype, r.size)
	forward := make([]comm.Datatype, r.size)
	reversed[right], forward[left] = bytes.Strided(4, []int{5}, []int{-1}), bytes.Contiguous(5)
	got := r.s.NewBuffer(dtype.Uint8, 5)
	r.c.Alltoallw(r.s, got, forward, device.FromSlice(r.s, []uint8{1, 2, 3, 4, uint8(r.id)}), reversed)
	expect(r, "Alltoallw of reversed bytes", got, []uint8{uint8(left), 4, 3, 2, 1})
}

// checkAlltoallw gives each peer a region of the buffers. Some pairs use the
// selection at one end, some at both, and some exchange nothing.
func (r *rank) checkAlltoallw(s selection, inPlace bool) {
	n, room := len(s.indices), s.room()
	side := func(selected bool, region int) (comm.Datatype, []int) {
		if n == 0 {
			return s.t, nil
		}
		if selected {
			return s.t.At(region * room), s.indices
		}
		return comm.Element(dtype.Int32).Contiguous(n).At(region * room), grid(0, 1, 0, n, 1)
	}
	src, want := r.buffer(values(r.id, 0, room*r.size)), values(r.id, 0, room*r.size)
	dst := src
	if !inPlace {
		dst, want = r.buffer(blanks(room*r.size)), blanks(room*r.size)
	}
	kind := func(from, to int) int { return (from + 2*to + 3) % 4 } // bit 0 for the sender, bit 1 for the receiver
	recvs, sends := make([]comm.Datatype, r.size), make([]comm.Datatype, r.size)
	for peer := range r.size {
		if k := kind(r.id, peer); k != 0 {
			sends[peer], _ = side(k&1 != 0, peer)
		}
		if k := kind(peer, r.id); k != 0 {
			var to []int
			_, from := side(k&1 != 0, r.id)
			recvs[peer], to = side(k&2 != 0, peer)
			place(want[peer*room:], pick(values(peer, r.id*room, (r.id+1)*room), from), to)
		}
	}
	r.c.Alltoallw(r.s, dst, recvs, src, sends)
	expect(r, "Alltoallw", dst, want)
}

// checkDatatypesInCollectives treats the columns of a matrix as the ranks' blocks.
func (r *rank) checkDatatypesInCollectives() {
	for _, rows := range []int{3, 2500} {
		n, root := rows*r.size, r.size-1
		column := comm.Element(dtype.Int32).Vector(rows, 1, r.size).Resized(1)
		columns, indices := column.Contiguous(r.size), grid(0, r.size, 1, rows, r.size)
		own := indices[r.id*rows:][:rows]
		mine, roots := values(r.id, 0, n), values(root, 0, n)

		matrix, part := r.buffer(mine), r.buffer(blanks(rows))
		r.c.Scatter(r.s, part, columns.Of(matrix), root)
		expect(r, "Scatter of columns", part, pick(roots, own))

		r.c.Allgather(r.s, columns.Of(matrix), part)
		expect(r, "Allgather of columns", matrix, roots)

		matrix = r.buffer(mine)
		r.c.Broadcast(r.s, column.Of(matrix), root)
		expect(r, "Broadcast of a column", matrix, place(slices.Clone(mine), pick(roots, indices[:rows]), indices))

		matrix = r.buffer(mine)
		r.c.Allreduce(r.s, column.Of(matrix), column.Of(matrix), comm.Sum)
		expect(r, "Allreduce of a column", matrix, place(slices.Clone(mine), pick(sums(r.size, n), indices[:rows]), indices))

		var gathered, swapped []int32
		for rank := range r.size {
			gathered = append(gathered, pick(values(rank, 0, n), indices[rank*rows:][:rows])...)
			swapped = append(swapped, pick(values(rank, 0, n), own)...)
		}
		matrix = r.buffer(mine)
		if r.c.Gather(r.s, columns.Of(matrix), column.At(r.id).Of(matrix), root); r.id == root {
			expect(r, "Gather of columns in place", matrix, place(blanks(n), gathered, indices))
		}
		matrix = r.buffer(mine)
		r.c.Alltoall(r.s, matrix, columns.Of(matrix))
		expect(r, "Alltoall of columns to rows", matrix, swapped)
	}
}

func TestExtents(t *testing.T) {
	e := comm.Element(dtype.Float64)
	for i, c := range []struct {
		t           comm.Datatype
		len, extent int
	}{
		{comm.Datatype{}, 0, 0},
		{e, 1, 1},
		{e.Contiguous(0), 0, 0},
		{e.Vector(3, 2, 5), 6, 12},
		{e.Vector(3, 2, -5).At(100), 6, 12},
		{e.Resized(3).Contiguous(2), 2, 6},
		{e.Subarray([]int{4, 5}, []int{1, 1}, []int{2, 0}), 0, 20},
		{e.Indexed([]int{9, 100, 4}, []int{2, 0, 1}), 3, 7},
	} {
		if c.t.Len() != c.len || c.t.Extent() != c.extent {
			t.Errorf("case %d: length %d and extent %d, want %d and %d", i, c.t.Len(), c.t.Extent(), c.len, c.extent)
		}
	}
}
