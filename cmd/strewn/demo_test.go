package main

import (
	"strings"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/nd"
)

func TestDemoNoticesOneWrongValue(t *testing.T) {
	err := strewn.Run(t.Context(), strewn.Config{Ranks: 1}, func(job *strewn.Job) error {
		temps := sample(job)
		rows, err := nd.Values[float32](temps.At(nd.Range(100, 102)).Sub(temps.Mean(nd.Axis(0))))
		if err != nil {
			return err
		}
		rows[places+7] += 0.01
		return checkRows(100, rows)
	})
	if err == nil || !strings.Contains(err.Error(), "day 101 at place 7") {
		t.Errorf("got error %v", err)
	}
}
