package export

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"epitaph/internal/crash"
	"epitaph/internal/export/schema"
	"epitaph/internal/message"
)

// Read reads a JSON or an HTML export. Errors are message.Message.
func Read(r io.Reader) (Export, error) {
	in := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	var export Export
	start, err := in.Peek(64)
	if bytes.HasPrefix(bytes.TrimSpace(start), []byte("<")) {
		export, err = readHTML(in)
	} else if err == nil || errors.Is(err, io.EOF) {
		err = export.readJSON(in)
	}
	if err != nil {
		return Export{}, explain(err)
	}
	return export, nil
}

func explain(err error) message.Message {
	var known message.Message
	var wrongType *json.UnmarshalTypeError
	switch {
	case errors.As(err, &known):
		return known
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return message.ExportCutShort.Say()
	case errors.As(err, &wrongType):
		err = fmt.Errorf("%q cannot be a JSON %s", wrongType.Field, wrongType.Value)
	}
	return message.ExportDamaged.With(message.Args{message.Cause: err})
}

func (e *Export) readJSON(r io.Reader) (err error) {
	e.Report = &crash.Report{}
	e.Report.Crashes, err = schema.Read(r)
	return err
}

// maxHeadSize is the most of an HTML export that may come before its body, packed symbols included.
const maxHeadSize = 512 << 20

// readHTML takes the payload from the head, and never looks at the body, where a bundle has its script.
func readHTML(r io.Reader) (export Export, err error) {
	limited := &io.LimitedReader{R: r, N: maxHeadSize}
	in := bufio.NewReader(limited)
	for {
		tag, err := in.ReadBytes('>')
		switch {
		case err != nil && limited.N == 0:
			return export, message.ExportTooLarge.With(message.Args{message.Term: fmt.Sprint(maxHeadSize>>20, " MiB")})
		case err != nil:
			return export, err
		case bytes.HasSuffix(tag, []byte("</head>")) && export.Report == nil:
			return export, message.ExportIsPage.Say()
		case bytes.HasSuffix(tag, []byte("</head>")):
			return export, nil
		}
		if _, element, found := bytes.Cut(tag, []byte(elementStart)); found {
			if err := export.readElement(element); err != nil {
				return export, err
			}
		}
	}
}

func (e *Export) readElement(element []byte) error {
	part, _, _ := bytes.Cut(element, []byte(`"`))
	packed, err := base64.StdEncoding.AppendDecode(nil, attribute(element, "content"))
	switch {
	case err != nil:
		return err
	case string(part) == symbolsPart:
		e.Symbols = append(e.Symbols, Symbols{Name: html.UnescapeString(string(attribute(element, "data-file"))), Gzipped: packed})
	case string(part) == reportPart && e.Report == nil:
		text, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil {
			return err
		}
		return e.readJSON(text)
	}
	return nil
}

func attribute(element []byte, name string) []byte {
	_, rest, _ := bytes.Cut(element, []byte(" "+name+`="`))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return value
}
