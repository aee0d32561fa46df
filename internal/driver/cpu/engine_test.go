package cpu

import (
	"bytes"
	"testing"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver/cpu/strided"
	"github.com/strewn-go/strewn/internal/kernel"
)

func TestCopyRunsEveryTask(t *testing.T) {
	const typ = dtype.Int32
	shape := []int{1100, 1000}
	src, want := ones(typ, shape, []int{1, 0}), ones(typ, shape, nil)
	for i := range product(shape) {
		kernel.Elements[int32](src.Mem)[i] = int32(i)
		kernel.Elements[int32](want.Mem)[i%shape[0]*shape[1]+i/shape[0]] = int32(i)
	}
	move := kernel.Move{Lo: []int{0, 0}, Shape: shape, Dst: kernel.Side{Mem: 0, View: want.View}, Src: kernel.Side{Mem: 1, View: src.View}}
	for _, e := range engines() {
		got, plan := make([]byte, len(want.Mem)), strided.NewPlan(e.Level, typ.Size(), []kernel.Move{move})
		if e.Copy(plan, [][]byte{got, src.Mem}); !bytes.Equal(got, want.Mem) {
			t.Errorf("%v on %d threads: the copy in %d tasks is wrong", e.Level, e.Threads, plan.Tasks())
		}
	}
}
