// Package export packs a report and symbols into an HTML export, and reads
// that and the JSON back. What it reads is a stranger's data: it is never run,
// and it is checked before it is believed. docs/sharing.md gives the formats.
package export

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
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
	packed, err := pack(write)
	return Symbols{Name: name, Gzipped: packed}, err
}

func pack(write func(io.Writer) error) ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	err := errors.Join(write(zipper), zipper.Close())
	return packed.Bytes(), err
}

// Payload returns the elements that carry e in the head of an HTML file.
func (e Export) Payload() templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		packed, err := pack(func(w io.Writer) error { return schema.WriteLine(ctx, w, e.Report) })
		if err != nil {
			return err
		}
		err = writeElement(w, reportPart, packed, "")
		for _, s := range e.Symbols {
			err = errors.Join(err, writeElement(w, symbolsPart, s.Gzipped, ` data-file="`+html.EscapeString(s.Name)+`"`))
		}
		return err
	})
}

func writeElement(w io.Writer, part string, content []byte, attributes string) error {
	_, err := fmt.Fprintf(w, `%s%s" content="%s"%s>`, elementStart, part, base64.StdEncoding.EncodeToString(content), attributes)
	return err
}
