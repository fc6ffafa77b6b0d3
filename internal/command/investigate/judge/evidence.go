package judge

// A Trial is all that is known of one build against the base, on one workload or on one benchmark of a suite.
type Trial struct {
	Workload string `json:"workload"`
	// Benchmark is the workload's name, or WORKLOAD/NAME within a suite.
	Benchmark string `json:"benchmark"`
	Base      string `json:"base"`
	Build     string `json:"build"`
	// Score is nil if the two were not measured well enough for a test.
	Score *Score `json:"score"`
	Job   Job    `json:"job"`
	// Time is nil unless the score is elapsed time that proflens measured.
	Time *TimeSplit `json:"time"`
	Code Code       `json:"code"`
	// Functions is nil without recordings of both builds.
	Functions []Function `json:"-"`
}

// An Estimate is a figure with its 95% interval.
type Estimate struct {
	Value float64    `json:"value"`
	CI    [2]float64 `json:"ci"`
}

// sign is 1 or -1 where the whole interval lies above or below zero, and else 0.
func (e Estimate) sign() float64 {
	switch {
	case e.CI[0] > 0:
		return 1
	case e.CI[1] < 0:
		return -1
	}
	return 0
}

// A Score is the test of the metric that decides.
type Score struct {
	Metric string `json:"metric"`
	// Ratio is build ÷ base. It is nil for values that are not all positive.
	Ratio *Estimate `json:"ratio"`
	// Loss is the ratio turned so that it is positive when the build is worse: 0.05 is 5% more cost for the same work.
	Loss *Estimate `json:"loss"`
	// P is corrected for the number of comparisons.
	P           float64 `json:"p"`
	Significant bool    `json:"significant"`
	Worse       bool    `json:"-"`
	// Interleaved is set if the builds took turns, so that a drifting machine fell on both alike.
	Interleaved bool `json:"interleaved"`
	// Quiet and Busy are the ratio while the machine ran fastest and slowest, if it follows the machine's speed.
	Quiet *float64 `json:"quiet_ratio,omitempty"`
	Busy  *float64 `json:"busy_ratio,omitempty"`
	// Layouts is how many links of each build were timed, or 0 for one.
	Layouts int `json:"layouts,omitempty"`
}

// A Job says whether the builds did the same work.
type Job struct {
	Output Output `json:"output"`
	// BaseLine and BuildLine are lines that one build always printed and the other never did.
	BaseLine  string `json:"base_line,omitempty"`
	BuildLine string `json:"build_line,omitempty"`
	// BaseFailure and BuildFailure say how a run ended, if it failed.
	BaseFailure  string `json:"base_failure,omitempty"`
	BuildFailure string `json:"build_failure,omitempty"`
}

// An Output is how what two builds print compares.
type Output string

// The ways in which outputs compare.
const (
	NotCompared Output = "not-compared"
	Silent      Output = "none"
	SameOutput  Output = "same"
	// Varies is for output that changes between runs of one build, and agrees where it does not.
	Varies  Output = "varies"
	Differs Output = "differs"
)

// A TimeSplit divides the change in elapsed time. Each part is a fraction of the base's elapsed time.
type TimeSplit struct {
	User   Estimate `json:"user"`
	Kernel Estimate `json:"kernel"`
	// OffCPU is elapsed time less CPU time. It falls when threads run side by side.
	OffCPU Estimate `json:"off_cpu"`
	// BaseCPUs and BuildCPUs are CPU time ÷ elapsed time, and CPUs is the second less the first.
	BaseCPUs  float64  `json:"base_cpus"`
	BuildCPUs float64  `json:"build_cpus"`
	CPUs      Estimate `json:"-"`
}

// Code says how the files that the builds ran and read differ.
type Code struct {
	// Unknown says why that cannot be told in full. The lists then hold what was found.
	Unknown string `json:"unknown,omitempty"`
	// Binaries names the programs and libraries whose loaded bytes differ, and Inputs the other files that do.
	Binaries []string `json:"binaries"`
	Inputs   []string `json:"inputs"`
	// Changed counts the functions that differ once addresses are taken out. Data names the objects that do.
	Changed int      `json:"changed_functions"`
	Data    []string `json:"changed_data"`
	// Ran names the changed functions that are known to have run, hottest first. With Watched, none ran if it is empty.
	Ran     []string `json:"changed_and_ran"`
	Watched bool     `json:"watched"`
	// Hot is set if one of them took a part of the time that could matter.
	Hot bool `json:"changed_hot_code"`
}

// Identical reports whether the builds are known to run and read the same bytes.
func (c Code) Identical() bool { return c.Unknown == "" && len(c.Binaries)+len(c.Inputs) == 0 }

// onlyMoved reports whether all that ran is known to be the same but for its addresses.
func (c Code) onlyMoved() bool {
	return c.Unknown == "" && len(c.Inputs)+len(c.Data)+len(c.Ran) == 0 && (c.Changed == 0 || c.Watched)
}

// A Function is the change in one source function's time.
type Function struct {
	Name string `json:"name"`
	File string `json:"file,omitempty"`
	// Loss is a fraction of the base's CPU time.
	Loss        float64 `json:"loss"`
	Significant bool    `json:"-"`
	Kernel      bool    `json:"-"`
	// Unnamed marks the row of a file's code that has no names.
	Unnamed bool `json:"unnamed,omitempty"`
	// BaseHeat and BuildHeat are what each build's compiler profile made of it, or empty.
	BaseHeat  string     `json:"base_heat,omitempty"`
	BuildHeat string     `json:"build_heat,omitempty"`
	Decisions []Decision `json:"decisions,omitempty"`
}

// A Decision is something that the compiler did differently in a function.
type Decision struct {
	Kind   string `json:"kind"`
	Callee string `json:"callee,omitempty"`
	// Inlining is set for a decision about a call.
	Inlining bool `json:"-"`
	// Phrase completes "where …".
	Phrase string `json:"-"`
	// InBase and InBuild say the same of one build alone.
	InBase, InBuild string `json:"-"`
}
