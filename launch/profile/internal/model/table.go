package model

// openTable is a table whose rows can be found by id. Its memory serves one thread after another.
type openTable struct {
	Table
	width int
	// ends holds, for each id, where its row ends in Values, or 0.
	ends []int32
}

func (d *openTable) row(id int32) Row {
	for int(id) >= len(d.ends) {
		d.ends = append(d.ends, 0)
	}
	if d.ends[id] == 0 {
		d.IDs = append(d.IDs, id)
		d.Values = append(d.Values, make([]float64, d.width)...)
		d.ends[id] = int32(len(d.Values))
	}
	end := int(d.ends[id])
	return d.Values[end-d.width : end]
}

func (d *openTable) clear() {
	for _, id := range d.IDs {
		d.ends[id] = 0
	}
	d.IDs, d.Values = d.IDs[:0], d.Values[:0]
}
