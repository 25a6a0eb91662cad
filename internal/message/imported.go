package message

// Sentences about exports that are dropped back.
const (
	ReportSays     Key = "report-says"
	ReportTitle    Key = "report-title"
	ExportTooNew   Key = "export-too-new"
	ExportDamaged  Key = "export-damaged"
	ExportCutShort Key = "export-cut-short"
	ExportTooLarge Key = "export-too-large"
	ExportNotOurs  Key = "export-not-ours"
	ExportEmpty    Key = "export-empty"
	ExportIsPage   Key = "export-is-page"
)

// Sentences about what a dropped report answered.
const (
	AnsweredByReport Key = "answered-by-report"
	ReportHasNames   Key = "report-has-names"
	FoundByReport    Key = "found-by-report"
	ReportNotNeeded  Key = "report-not-needed"
)

// Quoting returns text from somebody's report as a quotation, under ReportSays or ReportTitle.
func (k Key) Quoting(text string) Message {
	if text == "" {
		return Message{}
	}
	return k.With(Args{Quote: text})
}

// IsQuotation reports whether a message is text from somebody's report, and not a sentence of ours.
func (m Message) IsQuotation() bool { return m.Key == ReportSays || m.Key == ReportTitle }
