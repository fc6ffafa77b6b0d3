package bolt_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/testing/feedbacktest"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/bolt"
)

func weights(t *testing.T, data []byte) map[string]int64 {
	t.Helper()
	p, err := bolt.Read(bytes.NewReader(data), profile.ReadOptions{})
	if err != nil || !bolt.Detect(data) {
		t.Fatalf("not read or not detected: %v", err)
	}
	return feedbacktest.ByFunction(p, 0)
}

func TestRoundTrip(t *testing.T) {
	names := [][2]string{
		{"main", "main"}, {"", ""}, {"step/1", "step"}, {"step/vm.c/2", "step"},
		{`odd \ name`, `odd \ name`}, {"net/http.Get", "net/http.Get"},
	}
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var branches []bolt.Branch
		var samples []bolt.Sample
		want := map[string]int64{}
		for range 1 + random.IntN(20) {
			name, count := names[random.IntN(len(names))], random.Uint64N(1<<40)
			place := bolt.Place{Symbol: name[0], Offset: random.Uint64()}
			branches = append(branches, bolt.Branch{From: place, To: bolt.Place{Symbol: names[random.IntN(len(names))][0]}, Count: count})
			samples = append(samples, bolt.Sample{Place: place, Count: count})
			want[name[1]] += int64(count)
		}
		var withBranches, plain bytes.Buffer
		if bolt.Write(&withBranches, branches) != nil || bolt.WriteSamples(&plain, "cycles:u", samples) != nil {
			t.Fatal("not written")
		}
		if diff := cmp.Diff(want, weights(t, withBranches.Bytes())) + cmp.Diff(want, weights(t, plain.Bytes())); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

func TestCorpus(t *testing.T) {
	data := feedbacktest.ReadFile(t, testenv.Shared(t, "corpus", "llvmprof", "autofdo-hierarchical_discriminator.fdata"))
	saved := "\ufeffMy profile\r\nboltedcollection\r\n" + strings.ReplaceAll(string(data), "\n", "\r\n") + "4 main 1 3 [heap] 10 5\r\n"
	want := map[string]int64{"main": 48, "test_unroll": 563, "test_vector_loop": 1459}
	if diff := cmp.Diff(want, weights(t, data)) + cmp.Diff(want, weights(t, []byte(saved))); diff != "" {
		t.Error(diff)
	}
}

func TestBadLine(t *testing.T) {
	for _, line := range []string{"1 f 0 1 g", "1 f xyz 1 g 0 0 1", "1 f 0 1 g 0 0 9223372036854775807"} {
		_, err := bolt.Read(strings.NewReader("1 f 0 1 g 0 0 1\n"+line), profile.ReadOptions{})
		if err == nil || !strings.HasPrefix(err.Error(), "line 2") {
			t.Errorf("%q: %v", line, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("1 f/a.c/1 1a 0 [unknown] 0 0 7\n1 a\\ b 0 1 g 0 1 2\n")
	f.Add("no_lbr cycles:u:\n1 f 4 9\n")
	f.Fuzz(func(t *testing.T, text string) {
		bolt.Detect([]byte(text))
		if p, err := bolt.Read(strings.NewReader(text), profile.ReadOptions{}); err == nil {
			for name, value := range feedbacktest.ByFunction(p, 0) {
				if value < 0 {
					t.Fatalf("%s weighs %d", name, value)
				}
			}
		}
	})
}

func Example() {
	call := bolt.Branch{From: bolt.Place{Symbol: "main", Offset: 0x20}, To: bolt.Place{Symbol: "step/1"}, Count: 25}
	if err := bolt.Write(os.Stdout, []bolt.Branch{call}); err != nil {
		panic(err)
	}
	// Output: 1 main 20 1 step/1 0 0 25
}
