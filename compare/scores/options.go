package scores

// Options steer [Compare]. The zero value holds the defaults.
type Options struct {
	// Test is by default Paired where the data are, and otherwise Welch.
	Test Test
	// Correction is by default Holm.
	Correction Correction
	// Better overrides the direction of metrics by name. The key "" stands for all.
	Better map[string]Direction
	// Metrics, if any, are the only ones compared, and none of them is secondary.
	Metrics []string
	// Base is the base's label, by default the first.
	Base string
	// Threshold, a fraction, is the change beyond which to flag a regression.
	Threshold *float64
}

// A Test is a test of significance.
type Test string

// The tests. Paired pairs values without blocks by their position.
const (
	Welch       Test = "welch"
	Student     Test = "student"
	MannWhitney Test = "mann-whitney"
	Paired      Test = "paired"
)

// A Correction keeps many comparisons from raising false alarms.
type Correction string

// The corrections.
const (
	Holm              Correction = "holm"
	BenjaminiHochberg Correction = "benjamini-hochberg"
	NoCorrection      Correction = "none"
)

// A Direction says which values are better.
type Direction string

// The directions.
const (
	Lower  Direction = "lower"
	Higher Direction = "higher"
)

const (
	alpha      = 0.05
	confidence = 1 - alpha
	power      = 0.8
)
