package message

import (
	"embed"
	"io/fs"
	"strings"
	"sync"
)

// A language's folder has files of lines "key = template". A template has these parts:
//
//	{module}              the value of "module"
//	{file|the file}       that of "file", or "the file" when it is absent
//	{count?frame:frames}  the first word for a count that is singular in the language, and else the second
//	{>part.message}       another key's template
//	[ (id {buildId})]     left out when a blank inside it is absent
//	`bt`                  code
//
// Write a template so that it still reads well with its private blanks absent.
//
//go:embed en zh
var catalogFiles embed.FS

type catalog map[Key]string

var english = sync.OnceValue(func() catalog { return readCatalog("en") })

func readCatalog(language string) catalog {
	c := catalog{}
	names, _ := fs.Glob(catalogFiles, language+"/*.txt")
	for _, name := range names {
		text, _ := catalogFiles.ReadFile(name) // embedded, so it cannot fail
		for line := range strings.Lines(string(text)) {
			if key, template, ok := strings.Cut(strings.TrimSpace(line), " = "); ok && key[0] != '#' {
				c[Key(key)] = template
			}
		}
	}
	return c
}

// template returns a key's template with the parts that it includes, or "" for an unknown key.
func (c catalog) template(key Key) string {
	template := c[key]
	if lack, step, isAdvice := strings.Cut(string(key), "/"); isAdvice && c["lack."+Key(lack)] != "" && c["step."+Key(step)] != "" {
		template = "{>lack." + lack + "} {>step." + step + "}"
	}
	for {
		before, rest, found := strings.Cut(template, "{>")
		if !found {
			return template
		}
		included, after, _ := strings.Cut(rest, "}")
		template = before + c[Key(included)] + after
	}
}

// IsKnown reports whether this release has a template for the key.
func (k Key) IsKnown() bool { return english().template(k) != "" }
