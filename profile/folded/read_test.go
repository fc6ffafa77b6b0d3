package folded_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/folded"
)

func ExampleRead() {
	p, err := folded.Read(strings.NewReader("main;parse 3\nmain;run;step 9\n"), profile.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range p.Samples {
		fmt.Println(p.Locations[s.Stack[0]].Symbol.Name, s.Count)
	}
	// Output:
	// parse 3
	// step 9
}

var foldedTexts = map[string]string{
	"a;operator new 2\n\na;operator new 3":             "samples 5 5 operator new<a;",
	"a;thread 1 2\na;b 3":                              "samples 2 2 thread 1<a;samples 3 3 b<a;",
	"a;b 1 2\na 0 4":                                   "before 1 1 b<a;after 2 2 b<a;after 4 4 a;",
	"a 1,5\nb 2":                                       "samples 0 1500 a;samples 0 2000 b;",
	"Stacks\nTaken on run 3\n# note\na;b 1":            "samples 1 1 b<a;",
	"a;b 1\na;c\na;d 2":                                "line 2: a folded stack must end",
	"a;b 1\na;c -1\na;d 2":                             "line 2: a folded stack must end",
	"a;b 9000000000000000000\na;c 9000000000000000000": "the weights of samples add up",
}

func describe(p *profile.Profile) (text string) {
	for _, s := range p.Samples {
		var names []string
		for _, i := range s.Stack {
			if symbol := p.Locations[i].Symbol; symbol != nil {
				names = append(names, symbol.Name)
			}
		}
		text += fmt.Sprintln(p.Events[s.Event].Name, s.Count, s.Value, strings.Join(names, "<"))
	}
	return strings.ReplaceAll(text, "\n", ";")
}

func TestRead(t *testing.T) {
	for text, want := range foldedTexts {
		p, err := folded.Read(strings.NewReader(text), profile.ReadOptions{})
		if err != nil && !strings.HasPrefix(err.Error(), want) || !folded.Detect([]byte(text)) {
			t.Errorf("%q: not recognised, or %v", text, err)
		} else if err == nil && describe(p) != want {
			t.Errorf("%q: got %s, want %s", text, describe(p), want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range foldedTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		folded.Detect([]byte(text))
		if p, err := folded.Read(strings.NewReader(text), profile.ReadOptions{}); err == nil {
			for _, s := range p.Samples {
				if s.Value <= 0 || len(s.Stack) == 0 {
					t.Fatalf("impossible sample in %s", describe(p))
				}
			}
		}
	})
}
