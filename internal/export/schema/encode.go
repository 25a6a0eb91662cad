package schema

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// Write writes a report, with "schema" first and each message's text in the language of ctx.
func Write(ctx context.Context, w io.Writer, r *crash.Report) error { return write(ctx, w, r, "  ") }

// WriteLine is Write on one line.
func WriteLine(ctx context.Context, w io.Writer, r *crash.Report) error { return write(ctx, w, r, "") }

// write encodes one crash at a time, into a report that has none.
func write(ctx context.Context, w io.Writer, r *crash.Report, indent string) error {
	words, out := writer{message.In(ctx)}, bufio.NewWriter(w)
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // C++ names are full of <, > and &
	encoder.SetIndent("", indent)
	if err := encoder.Encode(words.report(r)); err != nil {
		return err
	}
	head, tail, _ := bytes.Cut(bytes.Clone(encoded.Bytes()), []byte("[]"))
	newline := ""
	if indent != "" && len(r.Crashes) > 0 {
		newline = "\n" + indent
	}
	fmt.Fprintf(out, "%s[", head)
	encoder.SetIndent(indent+indent, indent)
	for i, c := range r.Crashes {
		encoded.Reset()
		if err := encoder.Encode(words.crash(c.Whole())); err != nil {
			return err
		}
		fmt.Fprint(out, ","[:min(i, 1)], newline, indent)
		writeEscapingControls(out, bytes.TrimSpace(encoded.Bytes()))
	}
	fmt.Fprint(out, newline, "]")
	writeEscapingControls(out, tail)
	return out.Flush()
}

// writeEscapingControls writes JSON with the codes escaped that encoding/json lets through to a terminal: DEL, C1 and bidi.
func writeEscapingControls(out *bufio.Writer, encoded []byte) {
	start := 0
	for i := 0; i < len(encoded); i++ {
		if encoded[i] <= '~' {
			continue
		}
		if r, size := utf8.DecodeRune(encoded[i:]); unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			_, _ = out.Write(encoded[start:i])
			fmt.Fprintf(out, `\u%04x`, r)
			start = i + size
		}
	}
	_, _ = out.Write(encoded[start:])
}
