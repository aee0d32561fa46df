package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// programMark hides a program from the flag parser. No argument can hold it.
const programMark = "\x00"

// markProgram returns args with the program of an eval command marked, so that
// one such as '-a' or '-ones(3)' is not taken for a flag.
func markProgram(root *cobra.Command, args []string) []string {
	eval, _, _ := root.Find([]string{"eval"})
	eval.InitDefaultHelpFlag() // which also gives it the global flags
	inEval := false
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		switch words := flagWords(args[i], eval.Flags()); {
		case words > 0:
			i += words - 1
		case inEval:
			args = slices.Clone(args)
			args[i] = programMark + args[i]
			return args
		case args[i] == eval.Name():
			inEval = true
		default:
			return args
		}
	}
	return args
}

// flagWords returns the number of arguments that a flag takes up, with its
// value, or 0 if arg is not a flag.
func flagWords(arg string, flags *pflag.FlagSet) int {
	name, _, hasValue := strings.Cut(arg, "=")
	var flag *pflag.Flag
	switch short := strings.TrimRight(name, "0123456789"); {
	case strings.HasPrefix(name, "--"):
		if flag = flags.Lookup(name[2:]); flag == nil {
			return 1 // more likely a mistyped flag than a program
		}
	case len(short) == 2 && short[0] == '-':
		flag, hasValue = flags.ShorthandLookup(short[1:]), hasValue || short != name
	}
	switch {
	case flag == nil:
		return 0
	case hasValue || flag.NoOptDefVal != "":
		return 1
	}
	return 2
}
