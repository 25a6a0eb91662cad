package render

import (
	"context"
	"io"

	"github.com/a-h/templ"
)

// Parts holds back what the live page's closed threads, frames and logs would show.
// Rendering all of 300 threads makes 400,000 elements. Each part goes by the id of its <details>.
type Parts struct {
	open   map[string]bool
	closed map[string]templ.Component
}

// NewParts returns the parts of one rendering. Those that the user has open are not held back.
func NewParts(open []string) *Parts {
	p := &Parts{open: map[string]bool{}, closed: map[string]templ.Component{}}
	for _, id := range open {
		p.open[id] = true
	}
	return p
}

// Content returns what a closed part shows once it is opened, or nothing if this rendering has no such part.
func (p *Parts) Content(id string) templ.Component {
	if content, held := p.closed[id]; held {
		return content
	}
	return templ.NopComponent
}

// whenOpened renders its children only once the <details> of that id is open, so they may read files.
// It leaves a placeholder for web/src/view.ts. A saved report has no script, and gets them at once.
func (v crashView) whenOpened(id string) templ.Component {
	return v.heldBack(id, v.isClosed(id))
}

func (v crashView) isClosed(id string) bool { return v.controls != nil && !v.controls.Parts.open[id] }

// maxFramesAtOnce is how many frames a crash may have for all their rows to be in the page, where the browser's search finds them.
const maxFramesAtOnce = 200

// whenOpenedIfLarge is whenOpened for rows of frames.
func (v crashView) whenOpenedIfLarge(id string) templ.Component {
	if v.frames > maxFramesAtOnce {
		return v.whenOpened(id)
	}
	return v.heldBack(id, false)
}

func (v crashView) heldBack(id string, isHeld bool) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		content := templ.GetChildren(ctx)
		if ctx = templ.ClearChildren(ctx); !isHeld {
			return content.Render(ctx, w)
		}
		v.controls.Parts.closed[id] = content
		_, err := io.WriteString(w, `<div class="pending" aria-busy="true"></div>`)
		return err
	})
}
