package device_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ebitengine/purego"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/jobtest"
)

// A library stands for one that uses OpenCL by itself.
type library struct {
	createQueue  func(context, device uintptr, properties uint64, status *int32) uintptr
	createBuffer func(context uintptr, flags uint64, size int, host uintptr, status *int32) uintptr
	fill         func(queue, buffer uintptr, pattern *float32, patternSize, offset, size int, waits uint32, list, event uintptr) int32
	read         func(queue, buffer uintptr, blocking uint32, offset, size int, into *float32, waits uint32, list, event uintptr) int32
	releaseQueue func(uintptr) int32
	releaseMem   func(uintptr) int32
}

func openLibrary(t *testing.T) (cl library) {
	dl, err := purego.Dlopen("libOpenCL.so.1", purego.RTLD_NOW)
	if err != nil {
		t.Skip(err)
	}
	for name, f := range map[string]any{
		"clCreateCommandQueue": &cl.createQueue, "clCreateBuffer": &cl.createBuffer, "clEnqueueFillBuffer": &cl.fill,
		"clEnqueueReadBuffer": &cl.read, "clReleaseCommandQueue": &cl.releaseQueue, "clReleaseMemObject": &cl.releaseMem,
	} {
		purego.RegisterLibFunc(f, dl, name)
	}
	return cl
}

func TestALibraryKeepsItsQueueAndBuffer(t *testing.T) {
	d, _ := device.Find(jobtest.OpenCL(t))
	cl := openLibrary(t)
	context, id, err := d.Native()
	if err != nil {
		t.Fatal(err)
	}
	queue, mem := cl.createQueue(context, id, 0, nil), cl.createBuffer(context, 0, 16, 0, nil)
	jobtest.Run(t, strewn.Config{Device: d.String()}, func(job *strewn.Job) error {
		if _, err := d.WrapBuffer(mem, dtype.Float32, 5); !strings.Contains(fmt.Sprint(err), "16") {
			t.Errorf("got %v for more elements than there are", err)
		}
		x, err := d.WrapBuffer(mem, dtype.Float32, 4)
		if err != nil {
			return err
		}
		s, err := job.WrapQueue(queue)
		if err != nil {
			return err
		}
		device.Write(s, x, []float32{1, 2, 3, 4})
		s.DoNative(func(given uintptr, buffers []device.NativeBuffer) error {
			ten := float32(10)
			if b := buffers[0]; given != queue || b.Handle != mem || cl.fill(given, b.Handle, &ten, 4, b.Offset, 8, 0, 0, 0) != 0 {
				return fmt.Errorf("given queue %#x and %+v", given, b)
			}
			return nil
		}, x.Slice(1, 3))
		other := job.NewStream()
		other.Wait(s.Record())
		other.Launch(axpy, 4, x, x, 1)
		x.Free()
		s.Close()
		return nil
	})
	got := new([4]float32)
	if status := cl.read(queue, mem, 1, 0, 16, &got[0], 0, 0, 0); status != 0 || *got != [4]float32{2, 20, 20, 8} {
		t.Errorf("after the job, the library reads %v with status %d", got, status)
	}
	if cl.releaseMem(mem) != 0 || cl.releaseQueue(queue) != 0 {
		t.Error("the library could not release its own")
	}
}
