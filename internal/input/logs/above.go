package logs

// recentLines are the latest lines of the text, in which a crash can look for what was said just above its first.
type recentLines struct {
	ring [nearLines]*line
	next int
}

func (r *recentLines) add(l *line) {
	r.ring[r.next%len(r.ring)] = l
	r.next++
}

// before returns the lines as they were so many lines ago, less the oldest.
func (r *recentLines) before(count int) (earlier recentLines) {
	for i := max(0, r.next-len(r.ring)); i < r.next-count; i++ {
		earlier.add(r.ring[i%len(r.ring)])
	}
	return earlier
}

// of returns the lines that a channel printed, or that have none, in order.
func (r *recentLines) of(channel string) (lines []*line) {
	for i := max(0, r.next-len(r.ring)); i < r.next; i++ {
		if l := r.ring[i%len(r.ring)]; !l.isJSON {
			if l.splitPrefix(); l.text != "" && (l.channel == channel || l.channel == "") {
				lines = append(lines, l)
			}
		}
	}
	return lines
}

// linesAbove returns up to count lines from above the crash's first, in order, without blank ones and without its prefix.
func (d *draft) linesAbove(count int) (lines []line) {
	above := d.recent.of(d.channel)
	for _, l := range above[max(0, len(above)-count):] {
		if own := *l; d.prefix.strip(l.text) != "" {
			own.text = d.prefix.strip(l.text)
			lines = append(lines, own)
		}
	}
	return lines
}
