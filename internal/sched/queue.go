package sched

import "container/heap"

// A queue holds ready steps, and offers the one that was enqueued first.
// Following the program's order keeps the fewest intermediate results alive.
type queue []*Step

func (q *queue) push(t *Step)   { heap.Push(q, t) }
func (q *queue) remove(t *Step) { heap.Remove(q, int(t.place)) }

func (q queue) first() *Step {
	if len(q) == 0 {
		return nil
	}
	return q[0]
}

// The rest implements heap.Interface.

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].order < q[j].order }

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].place, q[j].place = int32(i), int32(j)
}

func (q *queue) Push(t any) {
	t.(*Step).place = int32(len(*q))
	*q = append(*q, t.(*Step))
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	(*q)[last], *q = nil, (*q)[:last]
	return t
}
