package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/testing/fixture"
)

func init() { onRequest["fleet"] = fleetOnSpark }

// fleetOnSpark runs the example on recordings of four builds of one name, of which two have no build ID, and on a corrupt one.
func fleetOnSpark(s *session) {
	for _, folder := range []string{"bin", "binaries", "recordings/east", "recordings/west"} {
		check(os.MkdirAll(s.path(folder), 0o755))
	}
	check(os.Symlink(s.proflens, s.path("bin/proflens")))
	recordings := map[string][]string{}
	for level, id := range map[string]string{"-O1": "sha1", "-O2": "sha1", "-O3": "none", "-Os": "none"} {
		s.output(tool("g++", slices.Concat(madeUpFlags, []string{level, "-Wl,--build-id=" + id, "-o", "app"})...))
		build := cmp.Or(must(buildcache.BuildID(bytes.NewReader(must(os.ReadFile(s.path("app")))))), "app@"+level)
		for machine, site := range []string{"east", "west", "west"} {
			name := fmt.Sprintf("recordings/%s/%d%s.data", site, machine, level)
			s.output(s.ours("record", "-b", "--overhead", "50", "-o", name, "--", "./app"))
			recordings[build] = append(recordings[build], name)
		}
		check(os.Rename(s.path("app"), s.path("binaries/"+build)))
	}
	corrupt := s.path("recordings/east/corrupt.data")
	check(os.WriteFile(corrupt, must(os.ReadFile(s.path("recordings/east/0-O2.data")))[:90], 0o644))

	spark := conda("pyspark=4.1", "openjdk=17")
	took := s.execute(tool("env", "PATH="+s.path("bin")+":"+spark+":"+os.Getenv("PATH"),
		"JAVA_HOME="+filepath.Join(spark, "../lib/jvm"), "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=127.0.0.1",
		"spark-submit", "--master", "local[2]", "--conf", "spark.ui.enabled=false", "--conf", "spark.driver.bindAddress=127.0.0.1",
		filepath.Join(fixture.Root(), "examples/spark/fleet_profiles.py"), "recordings", "binaries", "profiles", "--to", "gcc"), nil)
	note("Spark with two workers, on 13 recordings", fmt.Sprintf("%.0f s", took.Seconds()))

	for _, build := range slices.Sorted(maps.Keys(recordings)) {
		together := s.output(s.ours(append([]string{"convert", "--binary", "binaries/" + build, "--to", "gcc", "-o", "-"},
			recordings[build]...)...))
		same := together == string(must(os.ReadFile(s.path("profiles/"+build+".gcc"))))
		figure("build "+build[:7]+": the bytes of one conversion", fmt.Sprint(same), "true", same)
	}
	var report struct{ Problems map[string][]string }
	check(json.Unmarshal(must(os.ReadFile(s.path("profiles/report.json"))), &report))
	onlyCorrupt := len(report.Problems) == 1 && report.Problems[corrupt] != nil
	figure("recordings reported", fmt.Sprint(report.Problems), "the corrupt one", onlyCorrupt)
}
