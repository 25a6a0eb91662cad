package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

const (
	maxSize = 4 << 30
	// maxPartSize is the most JSON that one crash may be, or one of the report's other lists.
	maxPartSize = 256 << 20
	// MaxListItems bounds what one crash can make us allocate, since "{}," becomes a whole frame.
	MaxListItems = 2_000_000
	// maxReportItems is those of some 4,000 tombstones with all their threads and maps.
	maxReportItems = 32_000_000
	maxCrashes     = 200_000
)

// Read returns a report's crashes, from which all else in it is worked out again. They are a stranger's, and must be vetted.
func Read(r io.Reader) ([]*crash.Crash, error) {
	all := &io.LimitedReader{R: r, N: maxSize}
	d := decoder{limit: io.LimitedReader{R: all, N: maxPartSize}}
	d.Decoder = json.NewDecoder(&d.limit)
	err := d.report()
	switch {
	case d.version > Version:
		return nil, message.ExportTooNew.With(message.Args{message.Count: d.version, message.OtherCount: Version})
	case all.N == 0:
		return nil, message.ExportTooLarge.With(message.Args{message.Term: fmt.Sprint(maxSize>>30, " GiB")})
	case d.limit.N == 0:
		return nil, message.ExportTooLarge.With(message.Args{message.Term: fmt.Sprint(maxPartSize>>20, " MiB")})
	case err != nil || d.wrongType != nil:
		return nil, cmp.Or(err, d.wrongType)
	case d.version < 1 || d.crashes == nil:
		return nil, message.ExportNotOurs.Say()
	}
	return d.crashes, nil
}

// A decoder holds the text of one crash at a time.
type decoder struct {
	*json.Decoder
	limit   io.LimitedReader
	version int
	crashes []*crash.Crash
	items   int
	// wrongType waits for the schema, which may come last. A later one may give a field another type.
	wrongType error
}

func (d *decoder) report() error {
	if start, err := d.Token(); err != nil || start != json.Delim('{') {
		return err
	}
	for d.More() && d.version <= Version {
		key, err := d.Token()
		switch {
		case err != nil:
		case key == "schema":
			err = d.Decode(&d.version)
		case key == "crashes":
			err = d.crashList()
		default:
			_, err = d.part()
		}
		if err != nil {
			return err
		}
	}
	if err := d.end(); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, &d.limit) // a checksum may follow
	return err
}

// end reads a closing bracket, and so finds a file that is cut short.
func (d *decoder) end() error {
	_, err := d.Token()
	return err
}

func (d *decoder) part() (text json.RawMessage, err error) {
	d.limit.N = maxPartSize
	err = d.Decode(&text)
	return text, err
}

func (d *decoder) crashList() error {
	if start, err := d.Token(); err != nil || start != json.Delim('[') {
		return err
	}
	d.crashes = []*crash.Crash{}
	for count := 1; d.More(); count++ {
		text, err := d.part()
		if err != nil {
			return err
		}
		items := countListItems(text)
		d.items += items
		for _, limit := range [][2]int{{count, maxCrashes}, {items, MaxListItems}, {d.items, maxReportItems}} {
			if limit[0] > limit[1] {
				return message.ExportTooLarge.With(message.Args{message.Term: message.Key("term.items").Counting(limit[1])})
			}
		}
		var c *crashJSON
		if err := json.Unmarshal(text, &c); errors.As(err, new(*json.UnmarshalTypeError)) {
			d.wrongType = cmp.Or(d.wrongType, err)
		} else if err != nil {
			return err
		} else if c != nil {
			d.crashes = append(d.crashes, c.model().Pack())
		}
	}
	return d.end()
}

// countListItems returns about how many items all the arrays of a JSON text have.
func countListItems(text []byte) (items int) {
	var open []byte
	inString := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			open = append(open, c)
		case len(open) > 0 && (c == ']' || c == '}'):
			open = open[:len(open)-1]
		case len(open) > 0 && c == ',' && open[len(open)-1] == '[':
			items++
		}
	}
	return items
}
