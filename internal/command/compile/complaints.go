package compile

import (
	"os"
	"path/filepath"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/stream/pattern"
	"github.com/proflens/proflens/internal/warn"
)

// complaint matches the warnings with which GCC, clang and rustc go on without some counters.
var complaint = pattern.Lazy(`.*(\[-W(missing-profile|coverage-mismatch|coverage-invalid-line-number|profile-instr-out-of-date|` +
	`profile-instr-unprofiled)\]|control flow change detected|Inconsistent number of counts|\.gcda. is version).*`)

// Complaints warns if the compiler said, as it made out, that it could not find the profile or that it did not fit.
// Two such builds are alike, whatever their profiles are.
func Complaints(out, profile string) diagnostic.List {
	log := filepath.Join(filepath.Dir(out), LogName)
	printed, _ := os.ReadFile(log) // without a log nothing is known
	if line := complaint().Find(printed); line != nil {
		return diagnostic.List{warn.CompilerComplains.New(warn.Subject(profile), log, string(line))}
	}
	return nil
}
