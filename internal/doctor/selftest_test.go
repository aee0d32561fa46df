package doctor

import (
	"strings"
	"testing"
)

func TestCheckNoticesOneWrongValue(t *testing.T) {
	values, sums := make([]float32, rows*columns), make([]float32, rows)
	for i := range values {
		values[i] = 2*element(i) + 1
		sums[i/columns] += values[i]
	}
	if err := check(values, sums); err != nil {
		t.Fatal(err)
	}
	for want, wrong := range map[string]*float32{"element 5000 ": &values[5000], "row 516 ": &sums[rows-1]} {
		*wrong++
		if err := check(values, sums); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one about %s", err, want)
		}
		*wrong--
	}
}
