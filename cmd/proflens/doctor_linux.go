package main

import (
	"github.com/spf13/cobra"

	"github.com/proflens/proflens/internal/command/doctor"
	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/report/view"
)

func init() { commands = append(commands, newDoctorCommand) }

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what this machine allows, and how to get the rest",
		Long: `Doctor checks what record can sample here (PMU, branch records, paranoid level,
ptrace), which of crosscheck's witnesses are installed, and what makes timings
noisy. It changes nothing, and exits 0 whatever it finds.`,
		Example: `  proflens doctor
  proflens doctor --format json`,
		Args: argsBetween(0, 0),
	}
	out := outputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return out.emit(cmd, view.Doctor(doctor.Examine(pmu.Host)))
	}
	return cmd
}
