package scores

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/proflens/proflens/internal/warn"
)

type dotNetFile struct {
	Benchmarks []struct {
		FullName, DisplayInfo string
		// Statistics is null for a benchmark that failed.
		Statistics *struct {
			OriginalValues             []float64
			N, Mean, StandardDeviation float64
		}
		Memory struct{ BytesAllocatedPerOperation *float64 }
	}
}

// addDotNet numbers the jobs of one method, because their own names are random.
func (s *source) addDotNet(file dotNetFile) (err error) {
	seen := namesakes{}
	for _, b := range file.Benchmarks {
		key := seriesKey{seen.distinct(cmp.Or(b.FullName, b.DisplayInfo)), "time", ""}
		switch stats := b.Statistics; {
		case stats == nil:
			s.fail(key.benchmark, "")
			continue
		case len(stats.OriginalValues) > 0:
			err = cmp.Or(err, s.addIterations(key, "ns", stats.OriginalValues))
		default:
			err = cmp.Or(err, s.addEstimate(key, "ns", stats.N, stats.Mean, stats.StandardDeviation))
		}
		if bytes := b.Memory.BytesAllocatedPerOperation; bytes != nil {
			err = cmp.Or(err, s.addAllocated(key.benchmark, "B", *bytes))
		}
	}
	return err
}

func (s *source) addAllocated(benchmark, unit string, value float64) error {
	key := seriesKey{benchmark, "allocated", ""}
	s.at(key).Secondary = true
	return s.add(key, unit, value)
}

var dotNetColumns = columns{"Method", "Mean", "Error"}

// isDotNetTable asks for more than the columns, which anybody's table may have.
func isDotNetTable(lines []string) bool {
	isOwn := func(line string) bool {
		return strings.Contains(headingLetters(line), "stddev") || strings.Contains(line, " NA ")
	}
	return dotNetColumns.in(lines) && slices.ContainsFunc(lines, isOwn)
}

func (s *source) readDotNetTable(lines []string) error {
	seen := namesakes{}
	return s.readRecords(lines, dotNetColumns, func(r *record) error {
		if r.first {
			seen = namesakes{}
		}
		mean := r.text("Mean")
		damaged := len(r.Cells) == len(r.names) && strings.ContainsAny(mean, "0123456789")
		if r.text("Method") == "" || !isResult(mean) && !damaged || mean == "" {
			return nil
		}
		key := seriesKey{seen.distinct(dotNetName(r)), "time", ""}
		if isAbsent(mean) {
			s.fail(key.benchmark, "")
			return nil
		}
		err := s.addDotNetMean(key, r)
		if allocated := r.text("Allocated"); allocated == "-" {
			err = cmp.Or(err, s.addAllocated(key.benchmark, "B", 0))
		} else if isNumber(allocated) {
			value, unit := r.quantity("Allocated")
			unit = cmp.Or(map[string]string{"KB": "KiB", "kB": "KiB", "MB": "MiB", "GB": "GiB"}[unit], unit, "B")
			err = cmp.Or(err, s.addAllocated(key.benchmark, unit, value))
		}
		return err
	})
}

// dotNetName joins the method and its parameters. CSV puts every setting of the job between them.
func dotNetName(r *record) string {
	name := strings.TrimLeft(r.text("Type")+"."+strings.Trim(r.text("Method"), "'"), ".")
	from := r.column("Method")
	if r.column("AnalyzeLaunchVariance") >= 0 {
		from = r.column("WarmupCount")
	}
	to := r.column("Mean")
	for i := min(from, to) + 1; i < max(from, to); i++ {
		if cell := r.Cell(i); cell != "" && cell != "?" && !strings.HasPrefix(cell, "Job-") {
			name += " " + r.names[i] + "=" + cell
		}
	}
	return name
}

// addDotNetMean works out the count from Error, which is half of a 99.9% interval.
func (s *source) addDotNetMean(key seriesKey, r *record) error {
	mean, unit := r.quantity("Mean")
	in := func(column string) float64 {
		if !isNumber(r.text(column)) {
			return 0
		}
		value, own := r.quantity(column)
		factor, _ := conversion(own, unit) // both are times
		return value * factor
	}
	margin, sd := in("Error"), in("StdDev")
	if margin <= 0 || sd <= 0 {
		return s.addMean(key, unit, mean)
	}
	const most = 10000
	n := 2 + float64(sort.Search(most, func(i int) bool { return deviationOf(margin, float64(i)+2.5) >= sd }))
	s.warn(warn.CountInferred.New("Error and StdDev"))
	return s.addEstimate(key, unit, math.Min(n, most), mean, sd)
}
