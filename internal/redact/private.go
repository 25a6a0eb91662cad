package redact

import "epitaph/internal/crash"

// IsPrivateCode reports whether a frame has a name that is left out unless Java names are kept.
func IsPrivateCode(f *crash.Frame) bool {
	return f.Text != "" && !fixedTexts[f.Text] || namesManagedCode(f)
}
