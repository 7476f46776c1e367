package pack

// AppendDifferences appends how each number of next differs from that of previous, which is as
// long. A zero is followed by a count of further zeros, and zeros at the end are left out.
func AppendDifferences(buf []byte, previous, next []int64) []byte {
	zeros := 0
	for i, value := range next {
		if value == previous[i] {
			zeros++
			continue
		}
		if zeros > 0 {
			buf, zeros = AppendUint(AppendInt(buf, 0), zeros-1), 0
		}
		buf = AppendInt(buf, value-previous[i])
	}
	return buf
}

// AddDifferences adds what AppendDifferences wrote to values, which may be only the first few.
func (r *Reader) AddDifferences(values []int64) {
	for i := 0; i < len(values) && r.More(); i++ {
		difference := r.Int()
		values[i] += difference
		if difference == 0 {
			i += r.Uint()
		}
	}
}
