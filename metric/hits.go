package metric

// Hits scores a share, such as an accuracy, of rows that come one at a time, in bounded memory.
// The zero value has none.
type Hits struct {
	hits, rows int
	grouping
}

// Add takes an independent row.
func (h *Hits) Add(hit bool) {
	h.rows++
	if hit {
		h.hits++
	}
}

// AddGrouped takes a row of a group.
func (h *Hits) AddGrouped(hit bool, group float64) {
	before := h.hits
	h.Add(hit)
	h.add(group, [cellSums]float64{float64(h.hits - before)})
}

// Merge takes in the rows that next has scored, and leaves next as it was.
func (h *Hits) Merge(next *Hits) {
	h.hits += next.hits
	h.rows += next.rows
	h.merge(&next.grouping)
}

// Share is as the function of that name. It is exact only if no two rows are of one group.
func (h *Hits) Share(confidence float64) (Estimate, error) {
	if err := scorable(h.rows, confidence); err != nil {
		return Estimate{}, err
	}
	e, err := Share(h.hits, h.rows, confidence)
	if err != nil || h.cells == nil || len(h.cells) == h.rows && !h.inTime {
		return e, err
	}
	return e.spanning(h.shareOf(h.losses(h.sum(0)), confidence)), nil
}
