package tenon

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/expr"
	"github.com/tenon/tenon/internal/expr/syntax"
	"github.com/tenon/tenon/internal/govalue"
	"github.com/tenon/tenon/internal/spec"
)

// functionsOf checks those of a Config.
func functionsOf(given map[string]any) (functions map[string]*spec.Function, err error) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		key := strings.ToLower(name)
		if call, _ := syntax.Parse(spec.Expression{Text: key + "()"}); call == nil || !call.Calls(key) || expr.IsFunction(key) || functions[key] != nil {
			err = errors.New("the name is taken, or is not a plain word")
		} else if functions == nil {
			functions = map[string]*spec.Function{}
		}
		if err == nil {
			functions[key], err = govalue.Function("function "+key, given[name])
		}
		if err != nil {
			return nil, diag.Errorf(diag.UsageError, "Config.Functions[%q]: %s", name, err.Error())
		}
	}
	return functions, nil
}
