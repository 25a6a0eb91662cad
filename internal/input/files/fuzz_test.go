package files

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"epitaph/internal/fixture"
	"epitaph/internal/message"
)

func seeds(t testing.TB) [][]byte {
	lib := fixture.Read(t, fixture.AndroidLibrary(t, "a.so", "int answer() { return 42; }"))
	given := map[string][]byte{"a.so": lib, "log": []byte(longLog[:5000])}
	all := [][]byte{lib, slices.Concat(protoHeader, protoSignal), []byte(`{"schema":1}`), []byte("\xff\xfea\x00")}
	for _, script := range []string{
		"zip -q - a.so log", "zip -q0 -fz t.zip a.so; cat t.zip", "zip -q t.zip log; zip -q - t.zip",
		"tar -cb1 log", "tar -cz --format=pax a.so log", "gzip -c a.so", "xz -0c a.so", "zstd -c a.so",
	} {
		all = append(all, made(t, "out", "("+script+") > out", given))
	}
	return all
}

// checkExpand holds any input to the package's promises.
func checkExpand(t *testing.T, data []byte) {
	const most = 1 << 20
	for _, file := range expand("f", data) {
		unusable := file.Kind == Unsupported || file.Kind == Other || file.Kind == Broken
		if file.Kind == "" || unusable != (file.Problem.Error() != "") && file.Kind != Archive {
			t.Fatalf("%s is of kind %q with the problem %q", file.Name, file.Kind, file.Problem.Error())
		}
		streamed, streamErr := io.ReadAll(io.LimitReader(file.Stream(), most))
		opened, openErr := io.ReadAll(io.LimitReader(file.Open(), most))
		for _, err := range []error{streamErr, openErr} {
			if err != nil && !errors.As(err, new(message.Message)) {
				t.Fatalf("%s: the error %q is not worded", file.Name, err)
			}
		}
		if streamErr == nil && openErr == nil && !slices.Equal(streamed, opened) {
			t.Fatalf("%s: Stream gave %d bytes, and Open %d others", file.Name, len(streamed), len(opened))
		}
	}
}

func FuzzExpand(f *testing.F) {
	for _, seed := range seeds(f) {
		f.Add(seed)
	}
	f.Fuzz(checkExpand)
}

func TestDamagedAndTruncatedInputs(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, seed := range seeds(t) {
		for range 100 {
			data := slices.Clone(seed)
			// Headers are at the start, and a zip's directory is at the end.
			at := random.IntN(min(len(data), 200))
			data[[]int{at, len(data) - 1 - at, random.IntN(len(data))}[random.IntN(3)]] = byte(random.Uint32())
			checkExpand(t, data)
			checkExpand(t, seed[:random.IntN(len(seed))])
		}
	}
}
