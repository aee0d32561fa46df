package strewn_test

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/ebitengine/purego"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/jobtest"
	"github.com/strewn-go/strewn/internal/mpitest"
)

func TestSmallSendsNeverWaitForTheirOwnReceives(t *testing.T) {
	jobtest.Run(t, strewn.Config{Ranks: 2}, func(job *strewn.Job) error {
		s, peer := job.NewStream(), 1-job.Rank()
		x := filled(s, 1, float32(job.Rank()))
		for range 5001 {
			job.World().Send(s, x, peer)
			job.World().Recv(s, x, peer)
		}
		return expect(s, x, float32(peer))
	})
}

func TestReceivesMayHoldMostOfTheMemory(t *testing.T) {
	jobtest.Run(t, strewn.Config{Ranks: 2, Memory: 64 << 20}, func(job *strewn.Job) error {
		s, peer := job.NewStream(), 1-job.Rank()
		var events []*device.Event
		for range 12 {
			events = append(events, job.World().StartRecv(s, s.NewBuffer(dtype.Uint8, 1<<20), peer))
		}
		x := s.NewBuffer(dtype.Uint8, 1<<20)
		for range 12 {
			job.World().Send(s, x, peer)
		}
		s.Wait(events...)
		return s.Sync()
	})
}

func TestTwoWrappingsOfOneSliceAreOneBuffer(t *testing.T) {
	jobtest.Run(t, strewn.Config{Ranks: 3}, func(job *strewn.Job) error {
		s, left := job.NewStream(), (job.Rank()+2)%3
		x := slices.Repeat([]float32{float32(job.Rank())}, 1<<16)
		job.World().SendRecv(s, device.WrapSlice(x), left, device.WrapSlice(x), (job.Rank()+1)%3)
		return expect(s, device.WrapSlice(x), float32(left))
	})
}

func TestAProgramKeepsItsOwnMPI(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		l.Run(t, 3, func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			name, world := "libmpich.so.12", uintptr(0x44000000)
			if l.OpenMPI() {
				name = "libmpi.so.40"
			}
			lib, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_GLOBAL)
			if err != nil {
				t.Fatal(err)
			}
			if l.OpenMPI() {
				world, _ = purego.Dlsym(lib, "ompi_mpi_comm_world")
			}
			var (
				initThread func(argc, argv uintptr, wanted int32, provided *int32) int32
				rankOf     func(comm uintptr, rank *int32) int32
				split      func(comm uintptr, color, key int32, result *uintptr) int32
				finalize   func() int32
			)
			for name, f := range map[string]any{"MPI_Init_thread": &initThread, "MPI_Comm_rank": &rankOf, "MPI_Comm_split": &split, "MPI_Finalize": &finalize} {
				purego.RegisterLibFunc(f, lib, name)
			}
			const serialized = 2
			level, rank, part := new(int32), new(int32), new(uintptr)
			if cmp.Or(initThread(0, 0, serialized, level), rankOf(world, rank), split(world, min(*rank, 1), 0, part)) != 0 {
				t.Fatal("MPI did not start")
			}
			for range 2 {
				jobtest.Run(t, strewn.Config{MPIComm: *part}, func(job *strewn.Job) error {
					if want := 1 + min(int(*rank), 1); job.Size() != want {
						return fmt.Errorf("the job has %d ranks, want %d", job.Size(), want)
					}
					return sum(job, 1<<16)
				})
			}
			if status := finalize(); status != 0 {
				t.Errorf("the program's own MPI_Finalize gave %d", status)
			}
		})
	})
}
