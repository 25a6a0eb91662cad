package workspace

import (
	"context"
	"io"

	"epitaph/internal/export/schema"
)

// WriteLines writes a whole JSON report of each crash, on a line of its own.
func (e *Export) WriteLines(ctx context.Context, w io.Writer) error {
	for i := range e.Report.Crashes {
		if err := schema.WriteLine(ctx, w, onlyCrashes(e.Report, []int{i})); err != nil {
			return err
		}
	}
	return nil
}
