package main

import (
	"errors"
	"fmt"
	"os"

	"epitaph/web"
)

const (
	pagePath    = "dist/epitaph.html"
	maxPageSize = 6_500_000
)

func buildPage() error {
	for name, produce := range map[string]func() ([]byte, error){
		"engine.wasm.gz": buildEngine,
		"page.js":        bundleScript,
		"page.css":       bundleStyle,
		"licences.txt":   gatherLicences,
	} {
		content, err := produce()
		if err == nil {
			err = os.WriteFile("static/built/"+name, content, 0o644)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	// The folder, not the static package, which would hold the previous engine.
	assets, err := web.Load(os.DirFS("static"))
	if err != nil {
		return err
	}
	page, err := assets.Page()
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll("dist", 0o755), os.WriteFile(pagePath, page, 0o644)); err != nil {
		return err
	}
	fmt.Printf("%s: %.2f MB\n", pagePath, float64(len(page))/1e6)
	if len(page) > maxPageSize {
		return fmt.Errorf("the page is over its limit of %d bytes", maxPageSize)
	}
	return nil
}
