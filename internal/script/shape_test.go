package script

import (
	"fmt"
	"strings"
	"testing"

	"github.com/strewn-go/strewn"
)

// The outputs are NumPy's.
func TestManipulations(t *testing.T) {
	checkOutputs(t, 3, [][2]string{
		{"a.reshape(3, -1)[1], reshape(a, 6, 'F'), a.T.ravel(), a.flatten('F')", "([2 3], [0 3 1 4 2 5], [0 3 1 4 2 5], [0 3 1 4 2 5])"},
		{"expand_dims(a, (0, -1)).shape, moveaxis(a[None], (0, 1), (-1, 1)).shape, a.mT.shape", "((1, 2, 3, 1), (3, 2, 1), (3, 2))"},
		{"atleast_3d(a[0]).shape, atleast_2d(1, (2, 3))[1].shape, squeeze(a[1:, 2:]), a[:1].squeeze(0)", "((1, 3, 1), (1, 2), 5, [0 1 2])"},
		{"rot90(a)[0], rot90(a, -1)[0], rot90(a, 2)[0], flipud(a)[0], fliplr(a)[0]", "([2 5], [3 0], [5 4 3], [3 4 5], [2 1 0])"},
		{"b = broadcast_arrays(a[:, :1], a[0])[0]; a += 1; b[1], broadcast_shapes((2, 1), 3)", "([4 4 4], (2, 3))"},
		{"x, y = meshgrid([1, 2], a[1]); x[2], y[2], meshgrid(a, [1], sparse=True)[0].shape", "([1 2], [5 5], (1, 6))"},
		{"concatenate([a, a]).shape, concat([a, [9]], None), hstack([a[0], 0.5]).dtype", "((4, 3), [0 1 2 3 4 5 9], float64)"},
		{"vstack([a, a[0]]).shape, dstack([a, a]).shape, column_stack([a, [7, 8]])[1], stack(a, 1)[2]", "((3, 3), (2, 3, 2), [3 4 5 8], [2 5])"},
		{"array_split(a[1], 2), hsplit(a[0], [2, 1]), unstack(a[1]), vsplit(a, 2)[1]", "([[3 4], [5]], [[0 1], [], [1 2]], (3, 4, 5), [[3 4 5]])"},
		{"unstack(a, axis=1)[2][...] = 0; split(a, 2)[0][0, 0] = 7; a", "[[7 1 0]\n [3 4 0]]"},
		{"roll(a, 1)[0], tile(a[0, :2], 2), a[0].repeat(a[0]), append(a[0], 7)", "([5 0 1], [0 1 0 1], [1 2 2], [0 1 2 7])"},
		{"delete(a, [True, False, True], 1)[1], delete(a, [0, -1]), insert(a[0], [3, 0], [8.5, 9])", "([4], [1 2 3 4], [9 0 1 2 8])"},
		{"insert(a, 1, [7, 8], 1)[1], insert(a, [1], [7, 8], 1)[1]", "([3 8 4 5], [3 7 8 4 5])"},
		{"pad(a, 1, constant_values=((6, 7), (8, 9)))[0], pad(a[0], (3, 0), 'reflect')", "([8 6 6 6 9], [1 2 1 0 1 2])"},
		{"pad(a, 1, 'maximum')[0], pad(a, 1, 'mean')[0], pad(a[1], 1, 'minimum', stat_length=(1, 2))", "([5 3 4 5 5], [3 2 2 4 3], [3 3 4 5 4])"},
		{"b = a.flatten(); c = a.reshape(6, copy=True); b[0] = 9; c += 1; a[0], b[0], c[0]", "([0 1 2], 9, 1)"},
	})
}

func TestManipulationsRefuse(t *testing.T) {
	onRanks(t, 2, func(job *strewn.Job) {
		for _, c := range [][2]string{
			{"a.reshape(6)[0] = 1; a", "read-only: it comes from reshape"},
			{"b = ravel(a)[1:]; b += 1; a", "read-only: it comes from ravel"},
			{"broadcast_to(a, (2, 3))[0] = 1; a", "read-only: it is broadcast"},
			{"reshape(a, 6, copy=False)", "copy=False is not supported"},
			{"delete(a, [True], 0)", "mask of shape (1,), for an axis of length 2"},
			{"repeat(a, 1.5)", "must hold integers"},
			{"pad(a, (1, 2, 3))", "a pair for each axis"},
			{"pad(a, 1, 'edge', constant_values=1)", "does not apply to its mode"},
			{"pad(a, 1, a[:1])", "must be 'constant'"},
			{"meshgrid(a, indexing='yx')", "must be 'xy' or 'ij'"},
		} {
			if _, err := output(job, c[0]); !strings.Contains(fmt.Sprint(err), c[1]) {
				t.Errorf("%s: got %v, want %q", c[0], err, c[1])
			}
		}
	})
}
