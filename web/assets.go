// Package web is the page's shell: one HTML file that holds its own styles,
// script, engine and examples.
package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/ascii85"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"epitaph/internal/policy"
)

// Assets are the parts of the page, each as it stands in the HTML. The page
// hands them back to the engine (src/assets.ts) to make a clean copy of itself.
type Assets struct {
	Style    string        `json:"style"`
	Script   string        `json:"script"`
	Engine   string        `json:"engine"` // gzipped WebAssembly, as lines of denseText
	Icon     string        `json:"icon"`   // a data URL
	Licences string        `json:"licences"`
	Examples []ExampleFile `json:"examples"`
}

// Load reads the assets from the static folder.
func Load(static fs.FS) (Assets, error) {
	examples, problem := loadExamples(static)
	text := func(name string) string {
		data, err := fs.ReadFile(static, name)
		problem = cmp.Or(problem, err)
		return string(data)
	}
	assets := Assets{
		Style:    text("built/page.css"),
		Script:   text("built/page.js"),
		Engine:   denseLines(text("built/engine.wasm.gz")),
		Icon:     "data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString([]byte(text("icon.svg"))),
		Licences: text("built/licences.txt"),
		Examples: examples,
	}
	if problem != nil {
		return Assets{}, fmt.Errorf("this program was built without its page; build it with `make build`: %w", problem)
	}
	return assets, nil
}

// denseLines cuts the engine into parts, so that a worker can unpack and compile the first while the browser is parsing the last.
func denseLines(data string) string {
	const partSize = 128 << 10
	var lines []string
	for part := range slices.Chunk([]byte(data), partSize) {
		lines = append(lines, denseText(part))
	}
	return strings.Join(lines, "\n")
}

// denseText is Ascii85, which takes 0.3 MB less than base64. "~" stands for "<", so that the text can lie in a script element.
func denseText(data []byte) string {
	text := make([]byte, ascii85.MaxEncodedLen(len(data)))
	return strings.ReplaceAll(string(text[:ascii85.Encode(text, data)]), "<", "~")
}

// Policy is the page's Content-Security-Policy.
func (a Assets) Policy() string { return policy.ForPage(a.Style, a.Script) }

// Page returns the whole HTML file.
func (a Assets) Page() ([]byte, error) {
	var page bytes.Buffer
	err := a.WritePage(context.Background(), &page, templ.NopComponent)
	return page.Bytes(), err
}

// WritePage writes the HTML file with a bundle's payload in its head.
func (a Assets) WritePage(ctx context.Context, w io.Writer, payload templ.Component) error {
	// HTML, "Restrictions for contents of script elements". esbuild escapes only the second.
	if strings.Contains(a.Script, "<!--") || strings.Contains(strings.ToLower(a.Script), "</script") {
		return errors.New("the page's script holds text that would end its element")
	}
	return shell(a, payload).Render(ctx, w)
}
