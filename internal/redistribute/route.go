package redistribute

import (
	"fmt"
	"slices"
)

// A Route is a way to get elements from one rank to another.
type Route uint8

const (
	// Fastest is Direct where all ranks see each other's memory, and else Pipeline.
	Fastest Route = iota
	// Direct copies each element once, from one rank's shard into another's.
	Direct
	// Pipeline packs, sends and unpacks in rounds, through bounded buffers. The others fall back on it.
	Pipeline
	// Alltoallw leaves it all to MPI, on derived datatypes.
	Alltoallw
)

var routeNames = []string{"fastest", "direct", "pipeline", "alltoallw"}

func (r Route) String() string { return routeNames[r] }

// ParseRoute returns the route of that name.
func ParseRoute(name string) (Route, error) {
	i := slices.Index(routeNames, name)
	if i < 0 {
		return 0, fmt.Errorf("there is no route %q, only %v", name, routeNames)
	}
	return Route(i), nil
}
