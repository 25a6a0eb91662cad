package redact

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/names"
)

// newPackageHider returns what takes out of a text the packages of a report's JNI functions, as their
// names spell them. javah names a source file in the same way: org_fernway_atlas_MapView.cpp.
func newPackageHider(r *crash.Report) *strings.Replacer {
	packages := map[string]bool{}
	for _, c := range r.Crashes {
		for f := range c.ReadFrames {
			for _, locations := range [][]crash.Location{f.Printed, f.Locations} {
				for _, l := range locations {
					if pkg := names.JNIPackage(l.Function); strings.Contains(pkg, "_") {
						packages[pkg] = true
					}
				}
			}
		}
	}
	var pairs []string
	for _, pkg := range slices.SortedFunc(maps.Keys(packages), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }) {
		pairs = append(pairs, pkg+"_", "…_")
	}
	return strings.NewReplacer(pairs...)
}

func (r *copier) withoutPackages(text string) string {
	if r.keep[Java] {
		return text
	}
	return r.packages.Replace(names.WithoutPackage(text))
}

// symbol gives the plain name in place of a mangled one that has lost a part, and could no longer be demangled.
func (r *copier) symbol(l crash.Location) string {
	if l.Function != "" && r.withoutPackages(l.Symbol) != l.Symbol {
		return r.function(l.Function)
	}
	return r.function(l.Symbol)
}
