package logs

import (
	"strings"

	"epitaph/internal/crash"
)

// What AOSP's and Chromium's `stack` scripts make of a tombstone (development/scripts/stack_core.py). Its header stays.
// A frame that the script resolved has a source line in place of its library.
//
//	Stack Trace:
//	  RELADDR   FUNCTION                  FILE:LINE
//	  v------>  Ring::at(int)             src/ring.h:11
//	  0001aa1b  tile::Cache::evict()+10   src/cache.cc:120

var aospStackDialect = dialect{
	name:  "aosp-stack",
	cues:  []string{"RELADDR FUNCTION"},
	opens: []pattern{expect(`RELADDR FUNCTION FILE:LINE$`)},
	start: func(d *draft) parser { return newTombstone(d) },
}

var (
	aospStackRow = expect(`^(v-+>|[0-9a-f]{8,16}) (?:(.*?) )?([^ ]+)(?: \(discriminator \d+\))?$`)
	// The script takes a build id for part of the name: evict+212) (BuildId: 83cc
	aospStackID = expect(`\)? ?\(BuildId: ([0-9a-f]+)\)?$`)
)

// aospStack is the state of a tombstone that the script has rewritten.
type aospStack struct {
	inRows  bool
	inlined []crash.Location
}

func (t *tombstone) readAOSPStack(text string) bool {
	if text == "RELADDR FUNCTION FILE:LINE" && (t.depth() == 0 || t.aosp.inRows && t.gap <= 1 && t.fatal) {
		if t.depth() > 0 {
			t.begin(crash.Stack{})
		}
		t.Dialect, t.aosp.inRows, t.section = "aosp-stack", true, inOtherSection
		return true
	}
	m := aospStackRow.match(text)
	if !t.aosp.inRows || t.gap > 0 || m == nil {
		return false
	}
	var frame crash.Frame
	name, id := aospStackID.cut(m[2])
	if barePlace.in(m[3]) || sourceFileCell.in(m[3]) {
		frame.Printed = printedWithOffset(name, m[3])
	} else {
		frame = inModule(m[3])
		frame.Printed = printedWithOffset(name, "")
	}
	if strings.HasPrefix(m[1], "v") {
		t.aosp.inlined = append(t.aosp.inlined[:min(len(t.aosp.inlined), maxDetails)], frame.Printed...)
		return true
	}
	if id != nil {
		frame.ID.Build = id[1]
	}
	frame.Address, frame.Basis, frame.Role = hexAddr(m[1]), crash.AndroidPC, t.role(unnumbered, crash.Call)
	frame.Printed, t.aosp.inlined = append(t.aosp.inlined, frame.Printed...), nil
	t.add(frame)
	return true
}
