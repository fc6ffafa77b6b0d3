package main

// A plantedCase is two builds whose difference is known by construction.
type plantedCase struct {
	name string
	// shape is the language, and for C how the build is put together.
	shape      string
	base, test knobs
	// verdicts are the right ones, and causes what may be named first: functions, or kinds of cause.
	verdicts, causes string
}

type knobs map[string]string

var plantedCases = []plantedCase{
	{"a function doubles", "c", nil, knobs{"EVAL": "200"}, "regression", "eval"},
	{"a function gains a third", "c", nil, knobs{"LEX": "140"}, "regression", "lex"},
	{"a function halves", "c", knobs{"EMIT": "200"}, nil, "improvement", "emit"},
	{"three of four slow down", "c", nil, knobs{"LEX": "300", "EVAL": "200", "EMIT": "200"}, "regression", "lex"},
	{"one loses more than one gains", "c", nil, knobs{"LEX": "30", "EVAL": "300"}, "regression", "eval"},
	{"better in front, worse behind", "c", nil, knobs{"LEX": "10", "EMIT": "250"}, "tradeoff", "emit"},
	{"a sleep", "c", nil, knobs{"SLEEP": "40"}, "regression", "off-cpu"},
	{"a sleep less", "c", knobs{"SLEEP": "40"}, nil, "improvement", "off-cpu"},
	{"system calls", "c", nil, knobs{"READS": "1000"}, "regression", "kernel"},
	{"a function and a shorter sleep", "c", nil, knobs{"EVAL": "600", "SLEEP": "15"}, "regression", "eval"},
	{"lost inlining", "c", knobs{"PAINT": "300"}, knobs{"PAINT": "300", "INLINE": "noinline"}, "regression", "blend paint"},
	{"the caller asks for more", "c", nil, knobs{"ROUNDS": "2"}, "regression", "lex parse eval emit"},
	{"a constant in the data", "c", nil, knobs{"DATA": "20"}, "regression", "lex parse eval emit"},
	{"faster, with another answer", "c", nil, knobs{"EVAL": "1", "LEX": "1", "ANSWER": "41"}, "inconclusive", "other-job"},
	{"another answer under a timestamp", "c", knobs{"STAMP": "1"},
		knobs{"STAMP": "1", "LEX": "1", "ANSWER": "41"}, "inconclusive", "other-job"},
	{"a loss under a timestamp", "c", knobs{"STAMP": "1"}, knobs{"STAMP": "1", "LEX": "300"}, "regression", "lex"},
	{"faster, and failing", "c", nil, knobs{"EVAL": "1", "STATUS": "3"}, "inconclusive", "other-job"},
	{"the link order", "c", knobs{"PLACED": "300"}, knobs{"PLACED": "300", "ORDER": "right.c left.c"}, "layout", "eval"},
	{"the link order and dead code", "c", knobs{"PLACED": "300"},
		knobs{"PLACED": "300", "ORDER": "right.c left.c", "UNUSED": "77"}, "layout", "eval"},
	{"no cause: copies", "c", nil, nil, "same", ""},
	{"no cause: dead code", "c", nil, knobs{"UNUSED": "77"}, "same layout", ""},
	{"a library", "c library", nil, knobs{"PARSE": "400"}, "regression", "parse"},
	{"a library in a directory", "c directory", knobs{"PARSE": "400"}, nil, "improvement", "parse"},
	{"no cause: two directories", "c directory", nil, nil, "same", ""},
	{"behind a wrapper", "c wrapper", nil, knobs{"EMIT": "300"}, "regression", "emit"},
	{"the link order behind a wrapper", "c wrapper", knobs{"PLACED": "300"},
		knobs{"PLACED": "300", "ORDER": "right.c left.c"}, "layout", "eval"},
	{"a method", "c++", nil, knobs{"PARSE": "300"}, "regression", "parse"},
	{"another instance of a template", "c++", nil, knobs{"EVAL": "300"}, "regression", "eval"},
	{"a lock", "c++", knobs{"THREADS": "2"}, knobs{"THREADS": "2", "LOCK": "1"}, "regression", "parallelism"},
	{"a function in threads", "c++", knobs{"THREADS": "2"}, knobs{"THREADS": "2", "PARSE": "400"}, "regression", "parse"},
	{"no cause: copies", "c++", nil, nil, "same", ""},
	{"a function", "go", nil, knobs{"PARSE": "300"}, "regression", "parse"},
	{"lost inlining", "go", knobs{"PAINT": "300"}, knobs{"PAINT": "300", "INLINE": "noinline"}, "regression", "blend paint"},
	{"a sleep and a smaller function", "go", nil, knobs{"SLEEP": "50", "LEX": "250"}, "regression", "off-cpu"},
	{"no cause: -randlayout", "go", nil, knobs{"FLAGS": "-ldflags=-randlayout=7"}, "same layout", ""},
	{"a function", "rust", nil, knobs{"EMIT": "300"}, "regression", "emit"},
	{"two get faster", "rust", knobs{"LEX": "400", "EVAL": "200"}, nil, "improvement", "lex"},
	{"better in front, worse behind", "rust", nil, knobs{"LEX": "10", "EMIT": "250"}, "tradeoff", "emit"},
	{"faster, with another answer", "rust", nil, knobs{"LEX": "1", "ANSWER": "41"}, "inconclusive", "other-job"},
}
