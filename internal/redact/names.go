package redact

import (
	"fmt"
	"path"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// maxWord is longer than any name of a signal, an ABI, a system or a version.
const maxWord = 32

// word keeps a field that holds a name from a known set only if it looks like one.
func word(text string) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+"
	return when(len(text) <= maxWord && strings.Trim(text, letters) == "", text)
}

// version keeps "5.15.0" of "5.15.0-buildhost", and a preview's codename.
func version(text string) string {
	if numbers := text[:len(text)-len(strings.TrimLeft(text, "0123456789."))]; numbers != "" {
		return strings.TrimRight(numbers, ".")
	}
	return when(!strings.ContainsAny(text, "0123456789_-+"), word(text))
}

// moduleNames gives new names to the modules whose base names hold a package's name or a folder:
// "com.example.shop-1.apk", "data@app@com.example.shop-1@base.apk@classes.dex".
type moduleNames struct {
	renamed  map[string]string
	replacer *strings.Replacer
}

func newModuleNames(r *crash.Report, keep Keep) *moduleNames {
	m := &moduleNames{renamed: map[string]string{}}
	var pairs []string
	counts := map[string]int{}
	for _, c := range r.Crashes {
		pkg, _, _ := strings.Cut(c.Process, ":") // "com.example.shop:remote"
		isApple := platform.IsApple(c)
		for f := range c.ReadFrames {
			if isApple && f.Status != crash.NoModule {
				// A bundle's id ends in the name of its file, by which its symbols are still found.
				if _, done := m.renamed[f.Module]; !done && !keep[Paths] && platform.NamesItsMaker(f) {
					m.renamed[f.Module] = strings.TrimPrefix(path.Ext(f.Module), ".")
					pairs = append(pairs, f.Module, m.renamed[f.Module])
				}
				continue
			}
			if _, done := m.renamed[f.Module]; done || keep[Paths] || !revealsApp(f, pkg, c.OS) {
				continue
			}
			extension := when(platform.IsManaged(f.Module) || platform.IsArchive(f.Module), path.Ext(f.Module))
			name := crash.StandIn + extension
			if counts[extension]++; counts[extension] > 1 {
				name = fmt.Sprintf("%s-%d%s", crash.StandIn, counts[extension], extension)
			}
			m.renamed[f.Module], pairs = name, append(pairs, f.Module, name)
		}
	}
	m.replacer = strings.NewReplacer(pairs...)
	return m
}

func revealsApp(f *crash.Frame, pkg, os string) bool {
	stem := strings.TrimSuffix(f.Module, path.Ext(f.Module))
	switch {
	case f.Module == "", stem == "base", stem == "classes", strings.HasPrefix(stem, "split_config."):
		return false
	case platform.IsManaged(f.Module):
		return !strings.HasPrefix(f.Path, "/system/framework/") && !strings.HasPrefix(f.Path, "/apex/") && stem != "boot" && !strings.HasPrefix(stem, "boot-")
	case platform.IsArchive(f.Module) && strings.ContainsAny(stem, ".@"), f.Status == crash.NoModule, platform.IsMapping(f):
		return true
	}
	// A library or an executable keeps its name whatever that is, since its symbols are found by it.
	// An Android app has no executable: there a crash service has put the package in place of its APK.
	isApp := os == "Android" && (!strings.Contains(f.Path, "/") || strings.HasPrefix(f.Path, "/data/app/"))
	if isOnDevice := !strings.Contains(f.Path, "/") || strings.HasPrefix(f.Path, "/data/"); isOnDevice && (os == "" || os == platform.Android) && platform.IsPackageName(f.Module) {
		return true
	}
	isCode := platform.IsSharedLibrary(f.Module) || f.Module == crash.BaseName(pkg) && !isApp
	return !isCode && strings.Contains(pkg, ".") && strings.Contains(f.Module, pkg)
}

func (m *moduleNames) name(module string) string {
	if name, renamed := m.renamed[module]; renamed {
		return name
	}
	return module
}

// within renames the modules that a text mentions, such as a Library.Key or a sentence's blank.
func (m *moduleNames) within(text string) string {
	if len(m.renamed) == 0 {
		return text
	}
	return m.replacer.Replace(text)
}
