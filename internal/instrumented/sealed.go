package instrumented

// Sealed carries a profile through the public model, and keeps its fields out of the exported API.
type Sealed struct{ profile *Profile }

// Seal is undone by [Unseal].
func Seal(p *Profile) *Sealed { return &Sealed{p} }

// Unseal returns nil for nil.
func Unseal(s *Sealed) *Profile {
	if s == nil {
		return nil
	}
	return s.profile
}
