package symcase

import (
	"slices"

	"github.com/proflens/proflens/internal/binary/module"
)

const (
	busy     = "busy"
	busyLine = 1000
	// fixedID makes different builds collide.
	fixedID = " -Wl,--build-id=0x00112233445566778899aabbccddeeff00112233"
	noID    = " -Wl,--build-id=none"
	runProg = "; record ./prog"
)

func searchIn(dir string) module.Options { return module.Options{DebugDirs: []string{dir}} }

func binary(path string) module.Options { return module.Options{Binaries: []string{path}} }

// All returns every case. A script that runs a program calls it prog.
func All() []Case {
	return slices.Concat(layouts(), debugFiles(), identities(), mappings(), symbols(), stubs())
}

func layouts() []Case {
	const farSection = ` '-DATTRIBUTES=__attribute__((section("far")))' -Wl,--section-start=far=0x8000000`
	return []Case{
		{Name: "pie", Script: "build prog -pie" + runProg, Truth: busy, Line: busyLine},
		{Name: "static", Script: "build prog -DSTATIC -static" + runProg, Truth: busy, Line: busyLine},
		{Name: "mold", Script: "build prog -fuse-ld=mold -no-pie" + runProg, Truth: busy, Line: busyLine},
		{Name: "short-build-id", Script: "build prog -fuse-ld=lld -Wl,--build-id=fast" + runProg + "; rm prog", Truth: busy},
		{Name: "two-segments", Script: "build prog" + farSection + runProg, Truth: busy, Line: busyLine},
		{Name: "bss-over-segment", Script: "echo 'char idle_array[1<<20];' >bss.c; build prog bss.c" + farSection + runProg, Truth: busy},
		{Name: "discarded-code", Truth: busy, Line: busyLine, Script: `echo 'void idle_gone(void) { asm(".skip 60000"); }' >gone.c
			compile -ffunction-sections -Wl,--gc-sections gone.c program.c -o prog` + runProg},
		{Name: "two-segments-debug-only", Script: "build prog" + farSection + "; split prog; record -N ./prog; rm prog",
			Truth: busy, Inferred: true},
	}
}

func debugFiles() []Case {
	const (
		lld  = "build prog -fuse-ld=lld; split prog"
		byID = `; id=$(readelf -n prog | sed -n 's/.*Build ID: //p')` +
			`; mkdir -p $root/.build-id/${id::2}; mv prog.debug $root/.build-id/${id::2}/${id:2}.debug`
		stale  = "; split prog; link prog; split old; mv old.debug prog.debug" + runProg
		static = " -DATTRIBUTES=static"
	)
	symfs := module.Options{SymFS: []string{"root"}}
	return []Case{
		{Name: "debuglink", Script: lld + "; link prog; mkdir .debug; mv prog.debug .debug" + runProg, Truth: busy, Line: busyLine},
		{Name: "debuglink-by-crc", Script: "build prog" + noID + "; split prog; link prog" + runProg, Truth: busy, Line: busyLine},
		{Name: "eu-strip", Script: "build prog -gz; eu-strip -f prog.debug prog" + runProg, Truth: busy, Line: busyLine},
		{Name: "symfs-debug-only", Script: lld + "; mkdir -p root/$PWD; mv prog.debug root/$PWD/prog; record -N ./prog",
			Truth: busy, Hints: symfs},
		{Name: "symfs-build-id", Script: lld + "; root=root/usr/lib/debug" + byID + runProg, Truth: busy, Hints: symfs},
		{Name: "debug-dir", Script: lld + "; mkdir -p a/b; mv prog.debug a/b/c" + runProg, Truth: busy, Hints: searchIn("a")},
		{Name: "only-debug-file", Script: lld + "; record -N ./prog; root=dbg" + byID + "; rm prog",
			Truth: busy, Inferred: true, Line: busyLine, Hints: searchIn("dbg")},
		{Name: "unstripped-twin", Script: "build full" + noID + "; strip full -o prog" + runProg, Truth: busy, Hints: binary("full")},
		{Name: "stale-debuglink", Script: "build prog" + noID + "; build old -DREORDERED" + noID + stale, Warning: "CRC"},
		{Name: "stale-debuglink-same-id", Script: "build prog" + fixedID + "; build old -DREORDERED" + fixedID + stale,
			Warning: "contradict"},
		{Name: "stripped", Script: "build prog -s -rdynamic" + static + runProg, Warning: "stripped"},
		{Name: "dwarf-without-symbols", Script: "build prog; strip --keep-section='.debug_*' prog" + runProg, Truth: busy, Line: busyLine},
		{Name: "minidebuginfo", Truth: busy, Script: "build prog" + static + `; split prog; objcopy -S -K busy prog.debug mini; xz mini
			objcopy --add-section .gnu_debugdata=mini.xz prog; rm prog.debug` + runProg},
		{Name: "go-stripped", Script: "cp main.go.txt main.go; go build -ldflags='-s -w' -o prog main.go" + runProg, Truth: "main.busy"},
	}
}

func identities() []Case {
	const (
		two     = "build prog; build new -DREORDERED"
		twoBare = "build prog" + noID + "; build new -DREORDERED" + noID
		mounted = `unshare -rm true || exit 77; mkdir inside outside; build inside/prog; build outside/prog -DREORDERED
			record unshare -rm sh -c 'mount --bind inside outside; exec outside/prog'`
	)
	return []Case{
		{Name: "rebuilt-cached", Script: two + runProg + "; mv new prog", Truth: busy},
		{Name: "rebuilt-uncached", Script: two + "; record -N ./prog; mv new prog", Warning: "its build ID is"},
		{Name: "rebuilt-the-same", Script: "build prog; record -N ./prog; later; rm prog; build prog", Truth: busy},
		{Name: "cache-overwritten", Script: two + runProg + "; cp -p new prog", Warning: "its build ID is"},
		{Name: "no-id", Script: "build prog" + noID + runProg, Truth: busy},
		{Name: "no-id-rebuilt", Script: twoBare + runProg + "; mv new prog", Warning: "not the inode", Hints: binary("prog")},
		{Name: "no-id-overwritten", Script: twoBare + runProg + "; later; cp new prog", Warning: "was written after"},
		{Name: "no-id-backdated", Script: twoBare + runProg + "; later; cp -p new prog", Warning: "was changed after"},
		{Name: "no-id-renamed", Script: twoBare + runProg + "; later; mv prog kept; mv new prog", Truth: busy},
		{Name: "no-id-copied", Script: twoBare + runProg + "; mkdir kept; cp prog kept; mv new prog",
			Truth: busy, Inferred: true, Hints: binary("kept/prog")},
		{Name: "replaced-while-recording", Script: two + "; record sh -c './prog; mv prog kept; mv new prog'", Truth: busy},
		{Name: "lost-while-recording", Script: two + "; record sh -c './prog; mv new prog'", Warning: "replaced during the recording"},
		{Name: "overwritten-while-recording", Warning: "overwritten during the recording",
			Script: two + `; record sh -c './prog; ./prog; cp new prog'; touch -r prog perf.data`},
		{Name: "id-collision", Truth: busy,
			Script: "build prog -DREORDERED" + fixedID + "; perf buildid-cache -a prog; build new" + fixedID + "; mv new prog" + runProg},
		{Name: "id-collision-rebuilt", Truth: busy,
			Script: "build prog" + fixedID + runProg + "; later; rm prog; build prog -DREORDERED" + fixedID},
		{Name: "id-collision-lost", Warning: "different code",
			Script: "build prog -DREORDERED" + fixedID + "; perf buildid-cache -a prog; build new" + fixedID + "; mv new prog" + runProg +
				"; later; rm prog; build prog -O2" + fixedID},
		{Name: "container", Script: mounted, Truth: busy, Hints: searchIn(".")},
		{Name: "container-unknown", Script: mounted, Warning: "its own mounts"},
		{Name: "memfd", Script: "build prog; record --buildid-mmap ./prog memfd", Truth: busy, Hints: searchIn(".")},
	}
}

func mappings() []Case {
	const (
		aligned = "build prog -DALIGNED -fuse-ld=lld -Wl,-z,max-page-size=0x200000; split prog; link prog"
		attach  = `; mkfifo moved attached done detached; timeout 60 sh -c 'echo $$ >pid; exec ./prog huge-wait' & cat moved
			record -p $(cat pid) -- sh -c ': >attached; cat done'; : >detached; wait`
		library = "build prog; build lib.so -shared -fPIC -DREORDERED"
	)
	return []Case{
		{Name: "huge-page", Script: aligned + "; record ./prog huge", Truth: busy, Inferred: true},
		{Name: "huge-page-memfd", Script: aligned + "; record ./prog huge-memfd", Truth: busy, Inferred: true},
		{Name: "huge-page-tail", Script: aligned + "; record ./prog huge-head", Truth: busy},
		{Name: "huge-page-attach", Script: aligned + attach, Truth: busy, Inferred: true},
		{Name: "library-reloaded", Script: library + "; build next.so -shared -fPIC; record ./prog unload ./lib.so ./next.so", Truth: busy},
		{Name: "moved-over-library", Script: library + "; record ./prog unload ./lib.so", Warning: "starts of instructions"},
		{Name: "jit", Script: "build prog; record ./prog jit", Truth: "JS:*compiled app.js:1", Hints: searchIn(".")},
		{Name: "jit-reused", Script: "build prog; REUSED=1 record ./prog jit",
			Truth: "JS:*compiled app.js:1", Inferred: true, Hints: searchIn(".")},
		{Name: "jit-unlisted", Script: "build prog; record ./prog jit", Warning: ".map"},
	}
}

func symbols() []Case {
	routine := func(flags string) string { return "build prog -DEXTERNAL routines.S " + flags + runProg }
	stripped := func(flags, entry string) string {
		return "build prog; compile -shared -s routines.S -o lib.so " + flags + "; record ./prog library ./lib.so " + entry
	}
	return []Case{
		{Name: "hidden-label", Script: routine("-DHIDDEN"), Truth: busy, Inferred: true},
		{Name: "label-in-sized", Script: routine("-DSIZED -DLABEL"), Truth: busy},
		{Name: "label-in-unsized", Script: routine("-DLABEL"), Truth: busy, Inferred: true},
		{Name: "unsized-with-unwind", Script: routine("-DUNWIND -DLABEL"), Truth: busy},
		{Name: "nested", Script: routine("-DSIZED -DENCLOSED"), Truth: busy},
		{Name: "exported-unsized", Script: stripped("", busy), Truth: busy, Inferred: true},
		{Name: "after-unsized", Script: stripped("-DHIDDEN -DTAIL_CALL -DUNWIND", "idle_before"), Warning: "stripped"},
		{Name: "after-unsized-no-unwind", Script: stripped("-DHIDDEN -DTAIL_CALL", "idle_before"), Warning: "stripped"},
		{Name: "folded", Script: "build prog -DTWIN -ffunction-sections -fuse-ld=lld -Wl,--icf=all" + runProg, Truth: busy},
	}
}

func stubs() []Case {
	var cases []Case
	for _, layout := range [][2]string{
		{"gnu", ""}, {"gnu-got", "-DADDRESS_TAKEN"}, {"gnu-ibt", "-Wl,-z,ibtplt"},
		{"lld", "-fuse-ld=lld"}, {"mold", "-fuse-ld=mold"},
	} {
		cases = append(cases,
			Case{Name: "plt-" + layout[0], Script: "compile -fPIC stub.c -o prog " + layout[1] + runProg, Truth: "getpid@plt"})
	}
	return cases
}
