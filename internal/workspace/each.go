package workspace

// EachCrash yields an export of each crash by itself.
func (e *Export) EachCrash(yield func(*Export) bool) {
	for i := range e.Report.Crashes {
		one := *e
		if one.Report = onlyCrashes(e.Report, []int{i}); !yield(&one) {
			return
		}
	}
}
