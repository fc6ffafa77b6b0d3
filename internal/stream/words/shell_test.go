package words

import "testing"

func TestShell(t *testing.T) {
	got, want := Shell("nm", "-nS", "", "a b/$(c)", "it's"), `nm -nS '' 'a b/$(c)' 'it'\''s'`
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
