package symname

import (
	"debug/elf"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/testing/testenv"
)

var shortNames = [][2]string{
	{"main", "main"},
	{"[unknown]", "[unknown]"},
	{"_ZN3foo3barEi", "_ZN3foo3barEi"},
	{"ns::Map<int, std::pair<a, b> >::find(int const&) const &", "ns::Map::find"},
	{"std::enable_if<(3)<(4), unsigned int>::type const* ns::get<int>(int)", "ns::get"},
	{"decltype (({parm#1}->size)()) size<V>(V*)", "size"},
	{"f() const::{lambda(int)#2}::operator()(int) const", "f::{lambda#2}::operator()"},
	{"auto A::f() const::{lambda(auto:1)#1}::operator()<int>(int) const", "A::f::{lambda#1}::operator()"},
	{"f()::{lambda()#1} std::for_each<int*, f()::{lambda()#1}>(int*, int*)", "std::for_each"},
	{"std::ostream& std::operator<< <char>(std::ostream&, char)", "std::operator<<"},
	{"bool operator< <A>(A, A)", "operator<"},
	{"bool std::operator==<char>(S<char>, S<char>)", "std::operator=="},
	{"P<T>::operator->() const", "P::operator->"},
	{"V<T>::operator[](unsigned long)", "V::operator[]"},
	{"A::operator+=(A const&)", "A::operator+="},
	{"A::operator unsigned int() const", "A::operator unsigned int"},
	{"operator new[](unsigned long)", "operator new[]"},
	{"void* operator new<Pool>(unsigned long, Pool&)", "operator new"},
	{"A::operator()", "A::operator()"},
	{"ns::(anonymous namespace)::Pass::run(F&)", "ns::Pass::run"},
	{"nlohmann::json_abi_v3_11_2::detail::lexer<J>::get()", "nlohmann::detail::lexer::get"},
	{"name[abi:cxx11](int)", "name"},
	{"std::__cxx11::basic_string<char>::~basic_string()", "std::basic_string::~basic_string"},
	{"void sort<int>(int*).isra.0", "sort.isra.0"},
	{"void sort<int>(int*) [clone .cold]", "sort [clone .cold]"},
	{"ns::f.llvm.7286815012044496792.cold", "ns::f.cold"},
	{"A::f(int) const@plt", "A::f@plt"},
	{"non-virtual thunk to A<int>::f(int)", "non-virtual thunk to A::f"},
	{"guard variable for f<int>()::x", "guard variable for f::x"},
	{"main:3 @ f(int):2.1 @ g<int>(char)", "main:3 @ f:2.1 @ g"},
	{"<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop", "<alloc::vec::Vec as Drop>::drop"},
	{"<&mut F as core::ops::FnOnce<(A,)>>::call_once::{{closure}}", "<&mut F as FnOnce>::call_once::{{closure}}"},
	{"core::fmt::num::<impl core::fmt::Debug for u8>::fmt", "core::fmt::num::<impl Debug for u8>::fmt"},
	{"core::slice::<impl [T]>::sort", "core::slice::<impl [T]>::sort"},
	{"core::ptr::drop_in_place::<Box<dyn Fn() -> u8>>", "core::ptr::drop_in_place"},
	{"<hashbrown::RawTable<(u32, u8)>>::reserve::<H>::{closure#0}", "<hashbrown::RawTable>::reserve::{closure#0}"},
	{"slices.pdqsort[go.shape.struct { a <-chan int },go.shape.int].func1", "slices.pdqsort.func1"},
	{"example.com/p.(*Tree[go.shape.[]int]).Insert", "example.com/p.(*Tree).Insert"},
	{"type:.eq.[2]string", "type:.eq.[2]string"},
	{"py::<module>:/app/main.py", "py::<module>:/app/main.py"},
	{"-[View draw:]", "-[View draw:]"},
	{"f(int", "f(int"},
	{"(anonymous namespace)::", "(anonymous namespace)::"},
}

func TestShort(t *testing.T) {
	for _, c := range shortNames {
		if got := Short(c[0]); got != c[1] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[1])
		}
	}
}

func TestShortenerKeepsWhatTellsNamesApart(t *testing.T) {
	const rest = "std::hash<Key>, std::equal_to<Key>, std::allocator<Key> >::find(Key const&)"
	for _, want := range []map[string]string{
		{"f(int)": "f(int)", "f(int, int)": "f(int, int)", "g(int)": "g"},
		{"f": "f", "f()": "f()"},
		{"A<int>::at(int)": "A::at", "A<int>::at(int) const": "A::at const"},
		{"(anonymous namespace)::f(int)": "(anonymous namespace)::f", "f(int)": "f"},
		{"Map<Key, int, " + rest: "Map<…, int, …>::find", "Map<Key, V<long>, " + rest: "Map<…, V, …>::find"},
		{"void f<V<V<int> > >(int)": "f<V<V<int>>>", "void f<V<V<char> > >(int)": "f<V<V<char>>>"},
		{"<T as a::Write>::put": "<T as a::Write>::put", "<T as b::Write>::put": "<T as b::Write>::put"},
		{"p.F[go.shape.int]": "p.F[go.shape.int]", "p.F[go.shape.string]": "p.F[go.shape.string]"},
	} {
		var names []string
		for name := range want {
			names = append(names, name, name)
		}
		s := NewShortener(names)
		for name, short := range want {
			if got := s.Name(name); got != short {
				t.Errorf("%s: got %s, want %s", name, got, short)
			}
		}
	}
}

func TestNamesInSentences(t *testing.T) {
	s := NewShortener([]string{"A::at(int)", "A::at(int) const", "void sort<int>(int*)"})
	got := s.Text("In void sort<int>(int*) (a.cc), A::at(int) const is inlined (see f(x)).")
	if want := "In sort (a.cc), A::at const is inlined (see f(x))."; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	long := strings.Repeat("Argument, ", 5) + "Last"
	got = Abridge("<0.1% is in f<" + long + ">(int) (" + long + ")")
	if want := "<0.1% is in f<…>(int) (" + long + ")"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// checkShortener returns the length of the short names together.
func checkShortener(t *testing.T, names []string) (length int) {
	t.Helper()
	s, owners := NewShortener(names), map[string]string{}
	for _, name := range names {
		short := s.Name(name)
		if owner, taken := owners[short]; taken && owner != name {
			t.Fatalf("%q and %q are both %q", owner, name, short)
		}
		if strings.TrimSpace(short) == "" && short != name {
			t.Fatalf("nothing is left of %q", name)
		}
		owners[short], length = name, length+len(short)
	}
	return length
}

func TestShortenEverySymbolOfRealLibraries(t *testing.T) {
	for _, pattern := range []string{"libstdc++.so.6", "libLLVM*.so.1*", "librustc_driver-*.so"} {
		t.Run(pattern, func(t *testing.T) {
			paths, _ := filepath.Glob("/usr/lib/*/" + pattern)
			if len(paths) == 0 {
				t.Skip("it is not installed")
			}
			file, err := elf.Open(testenv.File(t, slices.Max(paths)))
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			symbols, _ := file.DynamicSymbols()
			var names []string
			whole := 0
			for _, symbol := range symbols {
				names = append(names, Demangle(symbol.Name))
				whole += len(names[len(names)-1])
			}
			short := checkShortener(t, names)
			t.Logf("%d names, from %d bytes to %d", len(names), whole, short)
			if len(names) < 1000 || short > whole*9/10 {
				t.Error("too little was shortened")
			}
		})
	}
}

func FuzzShortener(f *testing.F) {
	for i, c := range shortNames {
		f.Add(c[0], c[1], shortNames[(i+1)%len(shortNames)][0])
	}
	f.Fuzz(func(t *testing.T, a, b, c string) {
		checkShortener(t, []string{a, b, c, Short(a), a + b, a + c})
		var whole strings.Builder
		for _, p := range parseName(a) {
			for _, shown := range p.shown() {
				whole.WriteString(shown.text)
			}
		}
		if whole.String() != a {
			t.Errorf("the pieces of %q spell %q", a, whole.String())
		}
		Abridge(a)
	})
}
