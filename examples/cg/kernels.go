package main

import (
	"fmt"

	"github.com/strewn-go/strewn/device"
)

// bandRows is how many rows one call of a Go kernel does.
const bandRows = 16

var prelude = fmt.Sprintf("enum { side = %d };", side)

// The indices of these kernels are rows of a band, except for the last.
// The Go of each runs on the CPU, and its C on other devices.
var (
	// stencil sets rows of q, from the first given, to the Laplacian of p, which has one more row at each end.
	stencil = device.NewKernel("stencil", func(lo, hi int, q, p []float64, first int) {
		for i := (first + lo) * side; i < (first+hi)*side; i++ {
			v := 4*p[i+side] - p[i] - p[i+2*side]
			if i%side > 0 {
				v -= p[i+side-1]
			}
			if i%side < side-1 {
				v -= p[i+side+1]
			}
			q[i] = v
		}
	}).WithGrain(bandRows).WithC(prelude + `
		DEVICE void stencil(long row, long n, GLOBAL double *q, GLOBAL double *p, long first) {
			for (long i = (first + row) * side; i < (first + row + 1) * side; i++) {
				q[i] = 4 * p[i + side] - p[i] - p[i + 2 * side];
				if (i % side > 0) q[i] -= p[i + side - 1];
				if (i % side < side - 1) q[i] -= p[i + side + 1];
			}
		}`)

	// rowDots sets each of dots to the product of a row of a and b.
	rowDots = device.NewKernel("row_dots", func(lo, hi int, dots, a, b []float64) {
		for row := lo; row < hi; row++ {
			dots[row] = 0
			for i := row * side; i < (row+1)*side; i++ {
				dots[row] += a[i] * b[i]
			}
		}
	}).WithGrain(bandRows).WithC(prelude + `
		DEVICE void row_dots(long row, long n, GLOBAL double *dots, GLOBAL double *a, GLOBAL double *b) {
			dots[row] = 0;
			for (long i = row * side; i < (row + 1) * side; i++) dots[row] += a[i] * b[i];
		}`)

	// advance moves x along p, and updates the residual r.
	advance = device.NewKernel("advance", func(lo, hi int, x, r, p, q, rr, pq []float64) {
		alpha := rr[0] / pq[0]
		for i := lo * side; i < hi*side; i++ {
			x[i] += alpha * p[i]
			r[i] -= alpha * q[i]
		}
	}).WithGrain(bandRows).WithC(prelude + `
		DEVICE void advance(long row, long n, GLOBAL double *x, GLOBAL double *r,
				GLOBAL double *p, GLOBAL double *q, GLOBAL double *rr, GLOBAL double *pq) {
			const double alpha = rr[0] / pq[0];
			for (long i = row * side; i < (row + 1) * side; i++) {
				x[i] += alpha * p[i];
				r[i] -= alpha * q[i];
			}
		}`)

	// turn picks the next direction.
	turn = device.NewKernel("turn", func(lo, hi int, p, r, rr, rrBefore []float64) {
		beta := rr[0] / rrBefore[0]
		for i := lo * side; i < hi*side; i++ {
			p[i] = r[i] + beta*p[i]
		}
	}).WithGrain(bandRows).WithC(prelude + `
		DEVICE void turn(long row, long n, GLOBAL double *p, GLOBAL double *r, GLOBAL double *rr, GLOBAL double *rr_before) {
			const double beta = rr[0] / rr_before[0];
			for (long i = row * side; i < (row + 1) * side; i++) p[i] = r[i] + beta * p[i];
		}`)

	// total adds up some values, at its one index.
	total = device.NewKernel("total", func(_, _ int, sum, values []float64, count int) {
		sum[0] = 0
		for _, v := range values[:count] {
			sum[0] += v
		}
	}).WithC(`
		DEVICE void total(long only, long n, GLOBAL double *sum, GLOBAL double *values, long count) {
			sum[0] = 0;
			for (long i = 0; i < count; i++) sum[0] += values[i];
		}`)
)
