package logs

import (
	"cmp"

	"epitaph/internal/crash"
	"epitaph/internal/notation"
)

// Our own text and Markdown exports. Package notation has their lines.
//
//	SIGSEGV: Null pointer dereference (Epitaph report, crash 1 of 2)
//	SIGSEGV: 空指针解引用 (Epitaph 报告，第 1 次崩溃，共 2 次)
var exportDialect = dialect{
	name:     "report",
	cues:     []string{"(Epitaph "},
	opens:    []pattern{expect(`(?:#+ )?[^ :]+(?: trace)?(?:: .*)? \(Epitaph (?:report|报告).*\)$`)},
	patience: -1,
	start: func(d *draft) parser {
		d.Crash = &crash.Crash{FromReport: true}
		return export{d, notation.NewReader(d.Crash)}
	},
}

type export struct {
	*draft
	reader *notation.Reader
}

func (e export) read(l *line) response { return takenIf(e.reader.Line(l.text)) }

// finish drops a heading that stands alone, as in a sentence that quotes one.
func (e export) finish() {
	e.identity = e.reader.Close()
	e.discard = len(e.Stacks) == 0 && e.Dialect == ""
	e.Dialect = cmp.Or(e.Dialect, e.dialect.name)
}

func (d *draft) isOpenExport() bool { return d.FromReport && !d.ended }
