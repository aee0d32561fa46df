package loops

import "github.com/strewn-go/strewn/internal/driver/cpu/isa"

func (s *Set) vectorize(isa.Level) {}
