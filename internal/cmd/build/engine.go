package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

const (
	engineFolder = ".cache/engine"
	templModule  = "github.com/a-h/templ"
)

// Most code runs for each frame or each report, and compiling it without inlining saves a tenth of the
// page. The inlined packages run for each byte of a log or a library. Of two patterns, the later counts.
var (
	notInlined = strings.Fields(`
		epitaph/... github.com/a-h/... github.com/ianlancetaylor/demangle golang.org/x/arch/... golang.org/x/text/...
		archive/... encoding/json/... html/... net/... os reflect regexp/syntax text/... time fmt`)
	inlined = strings.Fields(`
		epitaph/internal/blockcache epitaph/internal/compact epitaph/internal/dwarf epitaph/internal/inflate epitaph/internal/input/logs
		epitaph/internal/object/breakpad epitaph/internal/object/elf epitaph/internal/object/r8`)
)

// buildEngine returns the gzipped WebAssembly.
func buildEngine() ([]byte, error) {
	modfile, err := withoutHTTP()
	if err != nil {
		return nil, err
	}
	const path = engineFolder + "/engine.wasm"
	flags := []string{"-modfile=" + modfile}
	for _, pattern := range notInlined {
		flags = append(flags, "-gcflags="+pattern+"=-l")
	}
	for _, pattern := range inlined {
		flags = append(flags, "-gcflags="+pattern+"=")
	}
	if err := browser.compile("./wasm", path, flags...); err != nil {
		return nil, err
	}
	engine, err := os.ReadFile(path)
	if err == nil {
		engine, err = joinDataSegments(engine)
	}
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(engine)
	err = errors.Join(err, w.Close())
	return packed.Bytes(), err
}

// withoutHTTP returns a go.mod under which templ does not import net/http. templ has
// it only for its handlers, but its initialisers keep TLS and X.509 in any program:
// a tenth of the page. It also leaves the engine with no code that could make a request.
func withoutHTTP() (modfile string, err error) {
	module, err := browser.runGo("list", "-f", "{{.Dir}}", templModule)
	if err != nil {
		return "", err
	}
	const format = `{{if and .Module (eq .Module.Path "` + templModule + `")}}{{$dir := .Dir}}` +
		`{{range .GoFiles}}{{$dir}}/{{.}}{{"\n"}}{{end}}{{range .EmbedFiles}}{{$dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	sources, err := browser.runGo("list", "-deps", "-f", format, "./wasm")
	if err != nil {
		return "", err
	}
	const copyFolder = engineFolder + "/templ"
	modfile = engineFolder + "/go.mod"
	copies := map[string]string{
		"go.mod":                              modfile,
		"go.sum":                              engineFolder + "/go.sum",
		"internal/cmd/build/nohttp/nohttp.go": copyFolder + "/nohttp/nohttp.go",
		module + "/go.mod":                    copyFolder + "/go.mod",
	}
	for source := range strings.SplitSeq(sources, "\n") {
		if name, ok := strings.CutPrefix(source, module); ok {
			copies[source] = copyFolder + name
		}
	}
	err = os.RemoveAll(copyFolder)
	for from, to := range copies {
		content, readErr := os.ReadFile(from)
		content = bytes.Replace(content, []byte(`"net/http"`), []byte(`http "`+templModule+`/nohttp"`), 1)
		err = errors.Join(err, readErr, os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, content, 0o644))
	}
	if err == nil {
		_, err = browser.runGo("mod", "edit", "-replace", templModule+"=./"+copyFolder, modfile)
	}
	return modfile, err
}
