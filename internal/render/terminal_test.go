package render

import (
	"regexp"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/notation"
)

func TestChineseWrapsWithItsPunctuation(t *testing.T) {
	const sentence = "内存被释放后又被读取，位置：入口（第七行）。请对比“两个”调用栈、再试；"
	text, misplaced := strings.Repeat(sentence, 4), regexp.MustCompile(`(?m)^[，。：）”、；]|[（“]$`)
	for columns := 40; columns <= 80; columns++ {
		var out strings.Builder
		s := Terminal{Columns: columns}.open(t.Context(), &out)
		s.paragraph("", notation.Plain, text)
		if err := s.Flush(); err != nil || misplaced.MatchString(out.String()) || strings.ReplaceAll(out.String(), "\n", "") != text {
			t.Errorf("%d columns: %v\n%s", columns, err, &out)
		}
		for line := range strings.SplitSeq(out.String(), "\n") {
			if columnsOf(line) > columns {
				t.Errorf("%q is wider than %d", line, columns)
			}
		}
	}
}

func TestANarrowTerminalCutsNoDoubt(t *testing.T) {
	r := hostileReport()
	f := &r.Crashes[0].Stacks[0].Frames[0]
	f.Match, f.BaseFrom, f.Locations[0].From = crash.ByName, crash.BaseInferred, crash.FromReport
	var out strings.Builder
	err := Short(t.Context(), &out, r, Terminal{Columns: 60})
	if err != nil || !regexp.MustCompile(`from a report, unchecked, [\w ]*inferred[\w ]*\n`).MatchString(out.String()) {
		t.Errorf("%v\n%s", err, &out)
	}
}
