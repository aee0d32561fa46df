// Anomaly subtracts from a table of temperatures, days by places, each place's
// mean. It loads whole days on each rank, and ends with whole places on each.
//
//	anomaly temps.npy anomaly.npy
//	STREWN_RANKS=4 anomaly temps.npy anomaly.npy
//	mpiexec -n 4 anomaly temps.npy anomaly.npy
package main

import (
	"errors"
	"os"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/nd"
	"github.com/strewn-go/strewn/store"
)

func main() {
	if len(os.Args) != 3 {
		strewn.Exit(2, errors.New("usage: anomaly IN.npy OUT.npy"))
	}
	strewn.Main(func(job *strewn.Job) error { // runs once on each rank
		t, err := store.Load(job, os.Args[1], nd.SplitAlong(0))
		if err != nil {
			return err
		}
		anomaly := t.Sub(t.Mean(nd.Axis(0))) // queued; returns at once
		return store.Save(os.Args[2], anomaly.Resplit(1))
	})
}
