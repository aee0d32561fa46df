package host

import (
	"testing"

	"github.com/strewn-go/strewn/internal/driver"
	"github.com/strewn-go/strewn/internal/driver/cpu"
	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
	"github.com/strewn-go/strewn/internal/driver/drivertest"
)

func newDevice() driver.Device { return New(&cpu.Engine{Level: isa.Best(), Threads: 2}, 1<<30) }

func TestConformance(t *testing.T) {
	drivertest.Run(t, newDevice(), drivertest.Options{Elements: 10_000, Launches: 10_000, Rounds: 30, Every: true, NoSource: true})
}

func TestNoNativeHandles(t *testing.T) {
	d := newDevice()
	if _, _, err := d.Native(); err == nil {
		t.Error("the CPU has a context")
	}
	if _, err := d.NewQueue(driver.QueueConfig{Native: 1}); err == nil {
		t.Error("the CPU wrapped a queue")
	}
}
