// Package export packs a report and symbols into an HTML export, and reads
// that and the JSON back. What it reads is a stranger's data: it is never run,
// and it is checked before it is believed. docs/sharing.md gives the formats.
package export

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"html"
	"io"

	"github.com/a-h/templ"

	"epitaph/internal/crash"
	"epitaph/internal/export/schema"
)

// An HTML export has its payload in these elements of its head, gzipped and in base64:
//
//	<meta name="epitaph-report" content="H4sI...">
//	<meta name="epitaph-symbols" content="H4sI..." data-file="libfoo.so.sym">
const (
	elementStart = `<meta name="epitaph-`
	reportPart   = "report"
	symbolsPart  = "symbols"
)

// Export is what an export holds.
type Export struct {
	Report  *crash.Report // with no crashes in a symbol bundle, which has it for the schema
	Symbols []Symbols
}

// Symbols is one library's Breakpad text.
type Symbols struct {
	Name    string
	Gzipped []byte
}

// PackSymbols returns what write writes, packed.
func PackSymbols(name string, write func(io.Writer) error) (Symbols, error) {
	var packed bytes.Buffer
	err := writeGzipped(&packed, write)
	return Symbols{Name: name, Gzipped: packed.Bytes()}, err
}

func writeGzipped(w io.Writer, write func(io.Writer) error) error {
	zipper := gzip.NewWriter(w)
	return cmp.Or(write(zipper), zipper.Close())
}

// Payload returns the elements that carry e in the head of an HTML file.
func (e Export) Payload() templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		err := writeElement(w, reportPart, "", func(w io.Writer) error {
			return writeGzipped(w, func(w io.Writer) error { return schema.WriteLine(ctx, w, e.Report) })
		})
		for _, s := range e.Symbols {
			err = cmp.Or(err, writeElement(w, symbolsPart, ` data-file="`+html.EscapeString(s.Name)+`"`, func(w io.Writer) error {
				_, err := w.Write(s.Gzipped)
				return err
			}))
		}
		return err
	})
}

func writeElement(w io.Writer, part, attributes string, write func(io.Writer) error) error {
	if _, err := fmt.Fprintf(w, `%s%s" content="`, elementStart, part); err != nil {
		return err
	}
	content := base64.NewEncoder(base64.StdEncoding, w)
	if err := cmp.Or(write(content), content.Close()); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, `"%s>`, attributes)
	return err
}
