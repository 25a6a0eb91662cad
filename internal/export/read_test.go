package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"epitaph/internal/crash"
	"epitaph/internal/export/schema"
	"epitaph/internal/imported"
	"epitaph/internal/input/logs"
	"epitaph/internal/message"
	"epitaph/internal/render"
)

const smallReport = `{"schema": 1, "crashes": [{"dialect": "tombstone", "signal": "SIGSEGV", "stacks": [{"crashed": true, "frames": [
	{"module": "libgeo.so", "address": "0x1234", "basis": "android", "role": "exact", "buildId": "83cc", "status": "resolved",
	 "locations": [{"function": "geo::run()", "file": "geo.cc", "line": 7}]}]}]}]}`

func mustRead(t testing.TB, text string) Export {
	t.Helper()
	export, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return export
}

func asPage(t testing.TB, export Export) string {
	t.Helper()
	var page strings.Builder
	page.WriteString(`<!doctype html><head><meta name="epitaph" content="report"><style>a>b{}</style>`)
	if err := export.Payload().Render(t.Context(), &page); err != nil {
		t.Fatal(err)
	}
	return page.String() + `</head><body><meta name="epitaph-symbols" content="not read"></body>`
}

func asText(t testing.TB, r *crash.Report) string {
	t.Helper()
	var text strings.Builder
	if err := render.Text(t.Context(), &text, r, render.TextStyle{}); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestAPayloadIsReadBack(t *testing.T) {
	export := mustRead(t, smallReport)
	export.Symbols = []Symbols{{Name: `lib"><b>&.so.sym`, Gzipped: []byte{1, 2, 3}}}
	page := asPage(t, export)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(page)
	for _, saved := range []string{page, wide} {
		again := mustRead(t, saved)
		if asText(t, again.Report) != asText(t, export.Report) || len(again.Symbols) != 1 ||
			again.Symbols[0].Name != export.Symbols[0].Name || !bytes.Equal(again.Symbols[0].Gzipped, []byte{1, 2, 3}) {
			t.Errorf("got %+v", again)
		}
	}
}

func TestABadExportGetsAClearMessage(t *testing.T) {
	page := asPage(t, mustRead(t, smallReport))
	content := strings.Index(page, "H4sI")
	for name, test := range map[string]struct {
		text string
		want message.Key
	}{
		"newer schema":        {`{"schema": 2, "crashes": "of another type"}`, message.ExportTooNew},
		"another program's":   {`{"schema": 1, "rows": []}`, message.ExportNotOurs},
		"JSON cut short":      {smallReport[:100], message.ExportCutShort},
		"bad syntax":          {`{"schema": 1, "crashes": [}`, message.ExportDamaged},
		"bad type":            {`{"schema": 1, "crashes": [{"stacks": 3}]}`, message.ExportDamaged},
		"bad address":         {strings.Replace(smallReport, "0x1234", "here", 1), message.ExportDamaged},
		"too many items":      {`{"schema": 1, "crashes": [` + strings.Repeat("0,", schema.MaxListItems+1) + "0]}", message.ExportTooLarge},
		"page cut short":      {page[:content+40], message.ExportCutShort},
		"page edited":         {page[:content+60] + "AAAA" + page[content+64:], message.ExportDamaged},
		"page with no base64": {page[:content] + "!" + page[content:], message.ExportDamaged},
		"the page itself":     {`<head><meta name="epitaph" content="1.0"></head>`, message.ExportIsPage},
	} {
		var got message.Message
		if _, err := Read(strings.NewReader(test.text)); !errors.As(err, &got) || got.Key != test.want {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAStrangersReportIsNotBelieved(t *testing.T) {
	r := mustRead(t, `{"schema": 1, "libraries": [{"key": "a", "command": {"text": "run-me"}}], "crashes": [null, {
		"abi": "arm; run-me", "signature": "run-me", "instructions": [{"text": "run-me"}],
		"notes": [{"key": "answer-withheld", "text": "run-me"}],
		"findings": [{"kind": "abort", "key": "of-a-later-version", "text": "It fell over."}],
		"mappings": [{"buildId": "$(run-me)"}],
		"stacks": [{"registers": [{"note": {"text": "run-me"}}], "frames": [
			{"address": "0x10", "basis": "later", "buildId": "run-me", "reason": "run-me", "locations": [{"function": "f"}]}]}]}]}`).Report
	imported.Vet(r.Crashes[0])
	if text, _ := json.Marshal(r); strings.Contains(string(text), "run-me") {
		t.Errorf("got %s", text)
	}
	c := r.Crashes[0]
	if f := c.Stacks[0].Frames[0]; f.Address.Valid || f.Locations[0].From != crash.FromReport {
		t.Errorf("got %+v", f)
	}
	if got := c.Findings[0].Message.Error(); got != "The report says: It fell over." {
		t.Errorf("got %q", got)
	}
}

func readText(text string) (crashes []*crash.Crash) {
	_ = logs.Read(strings.NewReader(text), func(c *crash.Crash) bool { crashes = append(crashes, c); return true })
	return crashes
}

func TestATextExportIsFoundAmongOtherText(t *testing.T) {
	export := asText(t, mustRead(t, smallReport).Report)
	for _, prefix := range []string{"", "> "} {
		text := "Hello, this is an (Epitaph report)\n" + export + "\nThanks.\n\nbacktrace:\n#00 pc 00001000 libother.so"
		crashes := readText(prefix + strings.ReplaceAll(text, "\n", "\r\n"+prefix))
		if len(crashes) != 2 || crashes[0].Stacks[0].Frames[0].ID.Build != "83cc" || crashes[1].FromReport {
			t.Errorf("after %q, got %+v", prefix, crashes)
		}
	}
}
