package opencl

import (
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver"
	"github.com/strewn-go/strewn/internal/driver/drivertest"
	"github.com/strewn-go/strewn/internal/kernel"
)

const lastWord = `
typedef struct { int words[2048]; } Block;
DEVICE void last(long i, long n, GLOBAL int *out, PARAMS Block *b) { *out = b->words[2047]; }`

func refused(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

func download(t *testing.T, q driver.Queue, m driver.Memory) []int32 {
	data := make([]int32, m.Size/4)
	ok(t, q.Download(kernel.Bytes(data), m, 0))
	finish(t, q)
	return data
}

// fill returns the call that sets each int32 of m to v.
func fill(m driver.Memory, v int64) *kernel.Call {
	return &kernel.Call{
		Program: kernel.Program{{Func: kernel.Constant, Type: dtype.Int32}}, Scalars: []kernel.Scalar{kernel.Int(dtype.Int32, v)},
		Shape: []int{m.Size / 4}, Out: kernel.Operand{Handle: m.Handle, View: kernel.View{Strides: []int{4}}},
	}
}

func TestNoLibrary(t *testing.T) {
	refused(t, load("libNoSuchOpenCL.so.1"), "ocl-icd-libopencl1")
}

func TestNoPlatform(t *testing.T) {
	if !drivertest.Child() {
		if first(t); runtime.GOOS == "linux" {
			drivertest.Again(t, "OCL_ICD_VENDORS="+t.TempDir(), "OCL_ICD_FILENAMES=")
		}
		return
	}
	_, err := devices()
	refused(t, err, "pocl-opencl-icd")
}

func TestWithoutFloat64(t *testing.T) {
	d := twin(t)
	d.target.Float64 = false
	q := must(d.NewQueue(driver.QueueConfig{}))(t)
	defer q.Close()
	a, b := must(d.Alloc(32))(t), must(d.Alloc(32))(t)
	c := fill(a, 0)
	c.Program = append(c.Program, kernel.Instr{Func: kernel.Cast, Type: dtype.Complex128}, kernel.Instr{Func: kernel.Cast, Type: dtype.Int32, Args: [3]uint8{1}})
	refused(t, q.Map(c), "cannot compute in complex128")
	k := must(driver.NewSource("wide", "DEVICE void wide(long i, long n, GLOBAL double *x) {}"))(t)
	refused(t, q.Launch(k, 1, []driver.Arg{{Memory: a, DType: dtype.Float64}}), "no double precision")

	values := []int32{0, 1, 2, 3, 4, 5, 6, 7}
	ok(t, q.Upload(a, 0, kernel.Bytes(values)))
	finish(t, q)
	runtime.KeepAlive(values)
	reverse := kernel.Move{Shape: []int{4}, Dst: kernel.Side{Mem: 1, View: kernel.View{Offset: 24, Strides: []int{-8}}}, Src: kernel.Side{View: kernel.View{Strides: []int{8}}}}
	ok(t, q.Copy(dtype.Float64.Size(), []kernel.Move{reverse}, []driver.Memory{a, b}))
	if got := download(t, q, b); !slices.Equal(got, []int32{6, 7, 4, 5, 2, 3, 0, 1}) {
		t.Errorf("the reversed copy is %v", got)
	}
}

func TestExhaustedMemory(t *testing.T) {
	d := twin(t)
	d.info.Memory = 1000
	m := must(d.Alloc(600))(t)
	_, err := d.Alloc(500)
	if refused(t, err, "500 bytes"); !errors.Is(err, driver.ErrOutOfMemory) {
		t.Errorf("%v is not ErrOutOfMemory", err)
	}
	d.Free(m)
	d.Free(must(d.Alloc(1000))(t))
}

func TestSubDevices(t *testing.T) {
	d := first(t)
	if d.info.Type != "cpu" || d.info.Cores < 2 {
		t.Skip("only a CPU of several cores is sure to divide")
	}
	_, err := d.Partition(d.info.Cores + 1)
	refused(t, err, "compute units")
	subs := must(d.Partition(2))(t)
	if len(subs) != 2 {
		t.Fatalf("got %d parts", len(subs))
	}
	for i, sub := range subs {
		q, m := must(sub.NewQueue(driver.QueueConfig{}))(t), must(sub.Alloc(8))(t)
		ok(t, q.Map(fill(m, int64(7+i))))
		if got := download(t, q, m); got[1] != int32(7+i) || sub.Info().Cores != d.info.Cores/2 {
			t.Errorf("part %d has %d cores, and computed %v", i, sub.Info().Cores, got)
		}
		q.Close()
		sub.Free(m)
	}
}

func TestWrapping(t *testing.T) {
	d, other := first(t), twin(t)
	context, id, err := d.Native()
	ok(t, err)
	buffer, native := must(clCreateBuffer.create(context, memReadWrite, 16, 0))(t), must(clCreateCommandQueue.create(context, id, 0))(t)
	_, err = d.WrapMemory(buffer, 17)
	refused(t, err, "it has 16")
	_, err = other.WrapMemory(buffer, 16)
	refused(t, err, "another context")
	_, err = other.NewQueue(driver.QueueConfig{Native: native})
	refused(t, err, "another context")
	if unordered, err := clCreateCommandQueue.create(context, id, queueOutOfOrderExecModeEnable); err == nil {
		_, err = d.NewQueue(driver.QueueConfig{Native: unordered})
		refused(t, err, "out of order")
		ok(t, clReleaseCommandQueue.call(unordered))
	}

	q := must(d.NewQueue(driver.QueueConfig{Native: native}))(t)
	ok(t, q.Map(fill(must(d.WrapMemory(buffer, 16))(t), 9)))
	open := gate(t, q)
	end := must(q.Record())(t)
	if end.Reached() {
		t.Error("a fence does not cover what the library enqueued")
	}
	q.Close()
	open()
	ok(t, end.Wait())
	var got [4]int32
	ok(t, clEnqueueReadBuffer.call(native, buffer, 1, 0, 16, uintptr(unsafe.Pointer(&got)), 0, 0, 0))
	if got[3] != 9 {
		t.Errorf("the library read %v", got)
	}
	ok(t, errors.Join(clReleaseMemObject.call(buffer), clReleaseCommandQueue.call(native)))
}

// gate holds a queue back until open is called.
func gate(t *testing.T, q driver.Queue) (open func()) {
	library := must(purego.Dlopen(libraryName(), purego.RTLD_NOW))(t)
	find := func(name string) *function { return &function{name, must(purego.Dlsym(library, name))(t)} }
	event := must(find("clCreateUserEvent").create(must(q.(*queue).device.context())(t)))(t)
	ok(t, clEnqueueBarrierWithWaitList.call(q.Native(), 1, uintptr(unsafe.Pointer(&event)), 0))
	set := find("clSetUserEventStatus")
	return func() {
		if err := set.call(event, complete); err != nil {
			t.Error(err)
		}
	}
}

// The gate opens only at the end, so any wait before that would hang.
func TestNothingWaitsForTheDevice(t *testing.T) {
	d := first(t)
	k := must(driver.NewSource("last", lastWord))(t)
	held, free := must(d.NewQueue(driver.QueueConfig{Ring: 2}))(t), must(d.NewQueue(driver.QueueConfig{}))(t)
	defer free.Close()
	const n = 300
	out, dropped, aside := must(d.Alloc(4*n))(t), must(d.Alloc(4))(t), must(d.Alloc(4))(t)
	open := gate(t, held)
	block := make([]byte, 8<<10)
	for i := range n {
		binary.LittleEndian.PutUint32(block[len(block)-4:], uint32(i))
		ok(t, held.Launch(k, 1, []driver.Arg{{Memory: out, Offset: 4 * i, DType: dtype.Int32}, {Value: block}}))
		must(held.Record())(t).Release()
	}
	ok(t, held.Map(fill(dropped, 1)))
	end := must(held.Record())(t)
	d.Free(dropped)
	held.Close()

	ok(t, free.Map(fill(aside, 5)))
	if got := download(t, free, aside); got[0] != 5 || end.Reached() {
		t.Errorf("the other queue computed %v, and the held one has ended: %v", got, end.Reached())
	}

	// On one processor, the gate can open only if the wait lets another goroutine run.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	waits := d.Counters().Waits
	go func() {
		for d.Counters().Waits == waits {
			runtime.Gosched()
		}
		open()
	}()
	ok(t, end.Wait())
	if got := d.Counters().Waits - waits; got != 1 {
		t.Errorf("one wait was counted as %d", got)
	}
	for i, got := range download(t, free, out) {
		if int(got) != i {
			t.Fatalf("launch %d saw the argument of %d", i, got)
		}
	}
}
