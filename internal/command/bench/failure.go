package bench

// A Failure is a command that ended badly.
type Failure struct {
	Summary string
	// Stderr is the end of what it wrote there.
	Stderr    string
	ignorable bool
}

func (f *Failure) Error() string {
	text := f.Summary
	if f.ignorable {
		text += "; --ignore-failure would count it and go on"
	}
	if f.Stderr != "" {
		text += ". Its stderr ends:\n" + f.Stderr
	}
	return text
}
