package schema

import "epitaph/internal/crash"

type thrownJSON struct {
	Class          string `json:"class,omitempty"`
	Message        string `json:"message,omitempty"`
	Shared         int    `json:"shared,omitempty"`
	PrintedClass   string `json:"printedClass,omitempty"`
	PrintedMessage string `json:"printedMessage,omitempty"`
}

func (writer) thrown(t *crash.Thrown) *thrownJSON {
	if t == nil {
		return nil
	}
	return &thrownJSON{Class: t.Class, Message: t.Message, Shared: t.Shared, PrintedClass: t.Printed.Class, PrintedMessage: t.Printed.Message}
}

func (t *thrownJSON) model() *crash.Thrown {
	if t == nil {
		return nil
	}
	return &crash.Thrown{
		Throwable: crash.Throwable{Class: t.Class, Message: t.Message}, Shared: t.Shared,
		Printed: crash.Throwable{Class: t.PrintedClass, Message: t.PrintedMessage},
	}
}

func (w writer) readings(chains [][]crash.Location) [][]locationJSON {
	return each(chains, func(chain []crash.Location) []locationJSON { return each(chain, w.location) })
}

func readingsModel(chains [][]locationJSON) (readings [][]crash.Location) {
	for _, chain := range chains {
		if len(chain) > 0 {
			readings = append(readings, each(chain, locationJSON.model))
		}
	}
	return readings
}
