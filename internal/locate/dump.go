package locate

import (
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// Dump gives a crash that is yet to be unwound a module for each of its dump's images, in their order.
func Dump(c *crash.Crash) {
	c.Arch, c.Modules = c.ABI, nil
	for _, image := range c.Dump.Images {
		name := crash.ModuleOf(image.Path)
		module := &crash.Module{Name: name, Path: image.Path, ID: image.ID(), Owner: platform.OwnerOf(name, image.Path)}
		if image.Kind == crash.ImageMapping {
			module.Start, module.End = image.Start, image.End
		}
		if platform.IsArchive(name) {
			module.ArchiveOffset = image.Offset
		}
		c.Modules = append(c.Modules, module)
	}
}
