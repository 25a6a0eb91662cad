package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"epitaph/web"
)

// newHandler serves the page at "/", and as a download at "/epitaph.html" or "/?download".
func newHandler(assets web.Assets) (http.Handler, error) {
	page, err := assets.Page()
	if err != nil {
		return nil, err
	}
	etag := fmt.Sprintf(`"%x"`, sha256.Sum256(page))
	headers := map[string]string{
		// frame-ancestors has no effect in a <meta> policy, so only the header has it.
		"Content-Security-Policy":      assets.Policy() + "; frame-ancestors 'none'",
		"Cross-Origin-Opener-Policy":   "same-origin",
		"Cross-Origin-Resource-Policy": "same-origin",
		"Referrer-Policy":              "no-referrer",
		"X-Content-Type-Options":       "nosniff",
		"X-Frame-Options":              "DENY",
		"Cache-Control":                "no-cache",
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "This server only sends the page. Your files stay in your browser.", http.StatusMethodNotAllowed)
			return
		}
		if r.URL.Path != "/" && r.URL.Path != "/epitaph.html" {
			http.NotFound(w, r)
			return
		}
		if r.URL.Path != "/" || r.URL.Query().Has("download") {
			w.Header().Set("Content-Disposition", `attachment; filename="epitaph.html"`)
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("ETag", etag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(page))
	}), nil
}
