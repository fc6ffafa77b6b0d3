package judge

import (
	"cmp"
	"slices"
)

// A Cause is a part of a gap.
type Cause struct {
	Kind Kind `json:"kind"`
	// Share is its part of the gap. Where others moved the opposite way, it may exceed 1.
	Share float64 `json:"share"`
	// Function is set for that kind, and for the kernel if one of its functions stands out.
	Function *Function `json:"function,omitempty"`
}

// A Kind is where a part of a gap lies.
type Kind string

// The kinds of cause.
const (
	InFunction Kind = "function"
	InKernel   Kind = "kernel"
	Waiting    Kind = "off-cpu"
	// Parallelism is for the same work on more or fewer CPUs at once.
	Parallelism Kind = "parallelism"
	// Spread is CPU time that no function accounts for.
	Spread Kind = "spread"
)

const (
	// leastShare is the part of a gap below which a function is not worth naming as its cause.
	leastShare = 0.05
	// leastPart is the same for kernel and off-CPU time, which the machine's other work disturbs.
	leastPart = 0.2
	// mostlySpread is the part of a gap, in no function, from which the functions that stand out are not its cause.
	mostlySpread = 0.75
	// severalCPUs is the use of CPUs above which a program must have threads side by side.
	severalCPUs = 1.15
)

// direction is 1 if the build is worse, and -1 if it is better.
func (t *Trial) direction() float64 {
	if t.Score.Worse {
		return 1
	}
	return -1
}

// share gives a loss as a part of the gap.
func (t *Trial) share(loss float64) float64 {
	if t.Score.Loss == nil || t.Score.Loss.Value == 0 {
		return 0
	}
	return loss / t.Score.Loss.Value
}

// cpuShare is share for a fraction of the base's CPU time.
func (t *Trial) cpuShare(loss float64) float64 {
	if t.Time == nil || t.Time.BaseCPUs == 0 {
		return t.share(loss)
	}
	// Unless the build waits more, elapsed time follows CPU time, through any threads and queues.
	whole := (t.Time.User.Value + t.Time.Kernel.Value) / t.Time.BaseCPUs
	if !t.waits() && t.share(whole) >= 0.5 {
		return loss / whole
	}
	return t.share(loss * min(t.Time.BaseCPUs, 1))
}

// waits reports whether time off the CPU is a part of the gap. On a busy machine a longer run
// also queues for longer, so the part of its time that the build is running must have changed too.
func (t *Trial) waits() bool {
	return t.Time != nil && t.Time.OffCPU.sign() == t.direction() && t.Time.CPUs.sign() == -t.direction() &&
		t.share(t.Time.OffCPU.Value) >= leastPart
}

func (t *Trial) causes() []Cause {
	causes, onCPU := []Cause{}, 1.0
	if t.waits() {
		off := Cause{Kind: Waiting, Share: t.share(t.Time.OffCPU.Value)}
		if max(t.Time.BaseCPUs, t.Time.BuildCPUs) > severalCPUs {
			off.Kind = Parallelism
		}
		causes, onCPU = append(causes, off), 1-off.Share
	}
	if kernel, ok := t.kernelCause(); ok {
		causes = append(causes, kernel)
		onCPU -= kernel.Share
	}
	named := 0.0
	for _, f := range t.Functions {
		if share := t.cpuShare(f.Loss); f.Significant && !f.Kernel && share >= leastShare {
			causes, named = append(causes, Cause{InFunction, share, &f}), named+share
		}
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(b.Share, a.Share) })
	if rest := onCPU - named; rest >= 0.5 && t.Functions != nil && t.Score.Loss != nil {
		at := len(causes)
		if rest >= mostlySpread {
			at = 0
		}
		causes = slices.Insert(causes, at, Cause{Kind: Spread, Share: rest})
	}
	return causes
}

// kernelCause takes the kernel's own accounting where there is one, and else the samples.
func (t *Trial) kernelCause() (kernel Cause, ok bool) {
	kernel.Kind = InKernel
	sampled, largest := 0.0, leastShare
	for _, f := range t.Functions {
		if share := t.cpuShare(f.Loss); f.Kernel && f.Significant {
			sampled += share
			if share > largest && !f.Unnamed {
				largest, kernel.Function = share, &f
			}
		}
	}
	kernel.Share = sampled
	if t.Time != nil && t.Time.Kernel.sign() == t.direction() {
		kernel.Share = t.cpuShare(t.Time.Kernel.Value / t.Time.BaseCPUs)
	}
	return kernel, kernel.Share >= leastPart
}

// SuitsSlices reports whether both builds keep one CPU busy, so that their CPU time is the time that matters.
func (t *TimeSplit) SuitsSlices() bool {
	return min(t.BaseCPUs, t.BuildCPUs) > 1/severalCPUs && max(t.BaseCPUs, t.BuildCPUs) < severalCPUs
}
