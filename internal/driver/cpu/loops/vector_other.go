//go:build !amd64

package loops

import "github.com/strewn-go/strewn/internal/driver/cpu/isa"

// defineVector is never called, as other processors support only the portable level.
func (s *Set) defineVector(isa.Level) {}
