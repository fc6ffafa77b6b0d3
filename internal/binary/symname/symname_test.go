package symname

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const (
	rustLegacy = "_ZN66_$LT$alloc..vec..Vec$LT$T$GT$$u20$as$u20$core..ops..drop..Drop$GT$4drop17h5f3a9c1e7b2d4086E"
	// The standard's example with back-references, from two builds of its crate.
	rustV0      = "_RINvCs7qp2U7fqm6G_7mycrate7exampleNtB2_7ExampleBw_EB2_"
	rustV0Other = "_RINvCs1a2B_7mycrate7exampleNtB2_7ExampleBp_ECs9z_5other"
)

func TestDemangle(t *testing.T) {
	for name, want := range map[string]string{
		"_ZN2ns1fEi":                 "ns::f(int)",
		"_ZN2ns1fEi.isra.0.cold":     "ns::f(int).isra.0.cold",
		"_ZL1fv.__uniq.123.llvm.456": "f().__uniq.123.llvm.456",
		"_Znwm@plt":                  "operator new(unsigned long)@plt",
		"_ZNSo5flushEv@@GLIBCXX_3.4": "std::ostream::flush()@@GLIBCXX_3.4",
		"__dl__Z1fv":                 "f()",
		rustLegacy + ".llvm.9":       "<alloc::vec::Vec<T> as core::ops::drop::Drop>::drop.llvm.9",
		Identity(rustLegacy):         "<alloc::vec::Vec<T> as core::ops::drop::Drop>::drop",
		rustV0:                       "mycrate::example::<mycrate::Example, mycrate::Example>",
		Identity(rustV0):             "mycrate::example::<mycrate::Example, mycrate::Example>",
		"main.(*T).f":                "main.(*T).f",
		"main:3 @ _Z1fv:2.1 @ _Z1gv": "main:3 @ f():2.1 @ g()",
		"_RNCNCNvC1a1f00":            "a::f::{closure#0}::{closure#0}",
		"_Zero":                      "_Zero",
		"_Resume":                    "_Resume",
	} {
		if got := Demangle(name); got != want {
			t.Errorf("Demangle(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestIdentityMerges(t *testing.T) {
	for want, names := range map[string][]string{
		"f": {
			"f.cold", "f.cold.1", "f.isra.0", "f.part.0.constprop.12.cold", "f.lto_priv.0", "f.llvm.1234567890", "f.llvm.A5310EB9",
			"f.__uniq.3398.llvm.77", "f.123", "f.localalias", "f.specialized.1", "f.__part.2", "f.warm", "f.org.0",
			"f/1", "f/file.c/1", "f/1(*2)", "f(*3)", "f/1.cold.0", "f.cold/a.c/1", "f@@GLIBC_2.14", "f@GLIBC_2.2.5",
		},
		"f:2.1 @ g":    {"f.llvm.1:2.1 @ g.cold"},
		"f@plt":        {"f@plt", "f@GLIBC_2.2.5@plt"},
		"_Z1fv":        {"_Z1fv.cold", "_Z1fv.constprop.0.isra.0", "__dl__Z1fv"},
		"_Z1fv.resume": {"_Z1fv.resume.cold"},
		"f._omp_fn.1":  {"f._omp_fn.1.cold"},
		"ns::f(int, ...)": {"ns::f(int, ...) [clone .isra.0] [clone .cold]",
			"ns::f(int, ...) (.llvm.5)", "ns::f(int, ...).cold"},
		"ns::f": {"ns::f.cold", "ns::f::h0123456789abcdef",
			"ns::f::h0123456789abcdef.llvm.1", "ns[8a1f3c0e52d7b946]::f"},
		"runtime.memmove":            {"runtime.memmove.abi0"},
		"_ZN4core3fmt5writeE":        {"_ZN4core3fmt5write17h5f3a9c1e7b2d4086E.llvm.31"},
		Identity(rustV0 + ".llvm.1"): {rustV0, rustV0Other},
	} {
		for _, name := range names {
			if got := Identity(name); got != want {
				t.Errorf("Identity(%q) = %q, want %q", name, got, want)
			}
		}
	}
}

func TestIdentityLeavesAlone(t *testing.T) {
	for _, name := range []string{
		"main.f.func1", "main.f.func1.2", "pkg.init.0", "pkg.part", "pkg.T.cold", "pkg.cold.func1", "net/http.(*conn).serve",
		"example.com/m/2.f", "example.com/m/v2.F[go.shape.int]", "type:.eq.[2]string", "go:buildid", "main.main.deferwrap1",
		"operator/(A, B)", "A::operator[](int)", "f(int (*)[3])", "<[u8]>::len", "__dl_iterate_phdr", "._x", "",
		"JS:*f /app/index.js:1:2", "JS:~g node_modules/@scope/a.js:3", "py::f:/usr/lib/x.py", "Ljava/lang/String;::length",
	} {
		if got := Identity(name); got != name {
			t.Errorf("Identity(%q) = %q", name, got)
		}
	}
}

func TestParts(t *testing.T) {
	if got := Parent("f.llvm.7.cold"); got != "f.llvm.7" {
		t.Errorf("Parent = %q", got)
	}
	if !IsCold("f.isra.0.cold") || IsCold("f.isra.0") || IsCold("f@V1") {
		t.Error("IsCold is wrong")
	}
}

func TestSuffixesNeverChangeIdentity(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := rapid.OneOf(rapid.StringMatching(`[a-z][a-z_0-9]{0,9}`),
			rapid.SampledFrom([]string{"_ZN1a1bEv", rustLegacy, rustV0})).Draw(t, "base")
		suffixes := rapid.SliceOf(
			rapid.StringMatching(`\.cold|\.(isra|part|constprop|llvm|__uniq|lto_priv)\.[0-9]{1,20}`)).Draw(t, "suffixes")
		if got := Identity(base + strings.Join(suffixes, "")); got != Identity(base) {
			t.Fatalf("got %q, want %q", got, Identity(base))
		}
	})
}

func FuzzNames(f *testing.F) {
	for _, seed := range []string{rustLegacy, rustV0, "f/a.c/1(*2)", "f() [clone .cold]", "_RNvXs_C1aFG_KCRL0_hEuDNtB4_1Tp1IjEL_1f"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if Demangle(name) == "" && name != "" && !isMangled(withoutLinkerPrefix(name)) || len(Identity(name)) > 2*len(name) {
			t.Errorf("%q gives %q and %q", name, Demangle(name), Identity(name))
		}
	})
}
