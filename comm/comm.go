package comm

import "github.com/strewn-go/strewn/internal/team"

// A Comm is a communicator: some ranks of a job, in some order.
type Comm team.Team

func (c *Comm) inner() *team.Team { return (*team.Team)(c) }

// Rank returns this rank's number, from 0.
func (c *Comm) Rank() int { return c.inner().Group().Rank() }

// Size returns the number of ranks.
func (c *Comm) Size() int { return c.inner().Group().Size() }
