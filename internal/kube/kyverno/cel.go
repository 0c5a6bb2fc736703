package kyverno

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"github.com/kyverno/sdk/extensions/cel/libs/hash"
	"github.com/kyverno/sdk/extensions/cel/libs/image"
	"github.com/kyverno/sdk/extensions/cel/libs/json"
	"github.com/kyverno/sdk/extensions/cel/libs/math"
	"github.com/kyverno/sdk/extensions/cel/libs/transform"
	"github.com/kyverno/sdk/extensions/cel/libs/user"
	"github.com/kyverno/sdk/extensions/cel/libs/x509"
	"github.com/kyverno/sdk/extensions/cel/libs/yaml"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/apiserver/pkg/cel/library"
	"k8s.io/apiserver/pkg/cel/mutation"

	"github.com/preadmit/preadmit/internal/lib/parallel"
)

// reasons are why a value may not be known. An unknown value carries the index of its reason.
var reasons = []string{needsRequester, needsLiveCall, needsRegistry, needsClock, needsNamespace, needsGzip}

// needsGzip stands for a library that sets no limit on what it unpacks.
const needsGzip = "uses gzip"

func unknown(reason string) ref.Val {
	return types.NewUnknown(int64(slices.Index(reasons, reason)), nil)
}

// reasonOf returns "" for a value that is known.
func reasonOf(value ref.Val) string {
	if found, isUnknown := value.(*types.Unknown); isUnknown {
		return reasons[found.IDs()[0]]
	}
	return ""
}

// unanswered has the functions of Kyverno's libraries that are declared, but whose results are never known. None of their code is linked.
var unanswered = map[string][]string{
	needsLiveCall: {
		"resource.Get", "resource.List", "resource.Post", "resource.ToGVR", "globalContext.Get", "http.Get", "http.Post", "http.Client",
		"resource.get", "resource.list", "resource.post", "resource.toGVR", "globalContext.get", "http.get", "http.post", "http.client",
		".Get", ".Post", ".post",
	},
	needsRegistry: {"image.GetMetadata", "image.getMetadata"},
	needsClock:    {"time.now", "time.truncate", "time.toCron", "random", "random.random"},
	needsGzip:     {"gzip.compress", "gzip.decompress"},
}

// declareUnanswered takes any arguments. A name that starts with a dot is that of a method.
func declareUnanswered(name, reason string) cel.EnvOption {
	const mostArguments = 5
	method, isMethod := strings.CutPrefix(name, ".")
	var options []cel.FunctionOpt
	for count := range mostArguments + 1 {
		id, arguments := fmt.Sprint(name, count), slices.Repeat([]*cel.Type{cel.DynType}, count)
		if !isMethod {
			options = append(options, cel.Overload(id, arguments, cel.DynType))
		} else if count > 0 {
			options = append(options, cel.MemberOverload(id, arguments, cel.DynType))
		}
	}
	return cel.Function(method, append(options, cel.SingletonFunctionBinding(func(...ref.Val) ref.Val { return unknown(reason) }))...)
}

// environment has the libraries of Kyverno's. Its inputs have no types, so it takes all that Kyverno takes, and a little more.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{
		cel.DefaultUTCTimeZone(true), cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(),
		ext.Bindings(), ext.Encoders(), ext.Lists(ext.ListsVersion(3)), ext.Math(), ext.Sets(), ext.Strings(ext.StringsVersion(2)),
		ext.Regex(ext.RegexVersion(1)), ext.TwoVarComprehensions(),
		library.CIDR(), library.Format(), library.IP(), library.JSONPatch(), library.Lists(), library.Quantity(), library.Regex(),
		library.SemverLib(library.SemverVersion(1)), library.URLs(),
		hash.Lib(hash.Latest()), image.Lib(image.Latest()), json.Lib(&json.JsonImpl{}, json.Latest()), math.Lib(math.Latest()),
		transform.Lib(transform.Latest()), user.Lib(user.Latest()), x509.Lib(x509.Latest()), yaml.Lib(&yaml.YamlImpl{}, yaml.Latest()),
		common.ResolverEnvOption(&mutation.DynamicTypeResolver{}),
	}
	for _, name := range []string{"object", "oldObject", "request", "namespaceObject", "variables", "exceptions"} {
		options = append(options, cel.Variable(name, cel.DynType))
	}
	for reason, names := range unanswered {
		for _, name := range names {
			options = append(options, declareUnanswered(name, reason))
		}
	}
	return cel.NewEnv(append(options, lenientOrValue()...)...)
})

// lenientOrValue lets orValue follow a value that is not optional, as Kyverno does.
func lenientOrValue() []cel.EnvOption {
	const name = "@orValue"
	call := func(factory cel.MacroExprFactory, target ast.Expr, arguments []ast.Expr) (ast.Expr, *cel.Error) {
		return factory.NewCall(name, target, arguments[0]), nil
	}
	choose := func(value, fallback ref.Val) ref.Val {
		switch optional, isOptional := value.(*types.Optional); {
		case !isOptional:
			return value
		case optional.HasValue():
			return optional.GetValue()
		}
		return fallback
	}
	return []cel.EnvOption{
		cel.Macros(cel.ReceiverMacro("orValue", 1, call)),
		cel.Function(name, cel.Overload(name, []*cel.Type{cel.DynType, cel.DynType}, cel.DynType, cel.BinaryBinding(choose))),
	}
}

type compiled struct {
	cel.Program
	// variables are those of the policy that the expression names.
	variables []string
}

// programs is by text, so that all apps, both revisions and the forms of a policy share what is the same.
var programs parallel.Memo[string, compiled]

// compile returns an error that is a clause about the policy.
func compile(expression string) (compiled, error) {
	return programs.Get(expression, func() (c compiled, err error) {
		env, err := environment()
		if err != nil {
			return c, err
		}
		parsed, issues := env.Parse(expression)
		if issues.Err() != nil {
			return c, fmt.Errorf("has an expression that %w: %s", ErrSyntax, issues.Errors()[0].Message)
		}
		checked, issues := env.Check(parsed)
		if issues.Err() != nil {
			return c, fmt.Errorf("has an expression that does not compile: %s", issues.Errors()[0].Message)
		}
		for _, field := range ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), ast.KindMatcher(ast.SelectKind)) {
			if field.AsSelect().Operand().AsIdent() == "variables" {
				c.variables = append(c.variables, field.AsSelect().FieldName())
			}
		}
		c.Program, err = env.Program(checked, cel.EvalOptions(cel.OptOptimize), cel.InterruptCheckFrequency(celconfig.CheckFrequency),
			cel.CostTracking(&library.CostEstimator{}), cel.CostLimit(celconfig.PerCallLimit))
		if err != nil {
			return c, fmt.Errorf("has an expression that does not compile: %w", err)
		}
		return c, nil
	})
}
