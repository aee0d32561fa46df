package loops

import (
	"math"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

// defineElementary enters the most used of the transcendental functions.
func defineElementary[T float](s *Set, t dtype.DType) {
	s.funcs[kernel.Exp][t] = inFloat64[T](math.Exp)
	s.funcs[kernel.Log][t] = inFloat64[T](math.Log)
	s.funcs[kernel.Sin][t] = inFloat64[T](math.Sin)
	s.funcs[kernel.Cos][t] = inFloat64[T](math.Cos)
	s.funcs[kernel.Tanh][t] = inFloat64[T](math.Tanh)
	s.funcs[kernel.Power][t] = twoInFloat64[T](math.Pow)
}
