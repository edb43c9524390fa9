package expr_test

import (
	"testing"
	"time"

	"github.com/weirlab/weir/engine/expr"
	"github.com/weirlab/weir/engine/value"
)

func typed(kind value.Kind) *value.Type { return &value.Type{Kind: kind} }

func field(name string, t *value.Type) *value.Field { return &value.Field{Name: name, Type: t} }

func record(fields ...*value.Field) *value.Type {
	return &value.Type{Kind: value.Record, Fields: fields}
}

// fixture returns a scope for the source "orders", and one of its events. The
// other inputs are "refunds", which has some of the same fields, and "stock".
func fixture() (*expr.Scope, *expr.Env) {
	s, i := value.OfString, value.OfInt
	item := func(sku string, cents int64) value.Value {
		return value.OfMap([]string{"sku", "price"}, []value.Value{s(sku), value.OfDecimal(cents, 2)})
	}
	monday := time.Date(2025, 3, 2, 22, 30, 0, 0, time.UTC).UnixMilli()
	orders, env := record(), &expr.Env{Vars: []value.Value{value.OfDecimal(601, 2), {}}, Now: monday + 60_000, Key: "c-1", Source: "orders"}
	add := func(name string, t *value.Type, v value.Value) {
		orders.Fields, env.Fields = append(orders.Fields, field(name, t)), append(env.Fields, v)
	}
	add("customer", typed(value.String), s("c-1"))
	add("amount", typed(value.Decimal), value.OfDecimal(1601, 2))
	add("units", typed(value.Int), i(3))
	add("score", typed(value.Float), value.OfFloat(0.1))
	add("at", typed(value.Timestamp), value.OfTime(monday))
	add("status", &value.Type{Kind: value.String, Symbols: []string{"NEW", "PAID"}}, s("PAID"))
	add("note", typed(value.String), value.Value{})
	add("points", typed(value.Int), value.Value{})
	add("either", typed(value.Mixed), s("text"))
	add("city-name", typed(value.String), s("Łódź"))
	add("device", record(field("model", typed(value.String)), field("year", typed(value.Int))), value.OfMap([]string{"year", "model"}, []value.Value{i(2020), s("X")}))
	add("items", &value.Type{Kind: value.List, Elem: record(field("sku", typed(value.String)), field("price", typed(value.Decimal)))}, value.OfList([]value.Value{item("b", 1050), item("a", 551)}))
	add("coupons", &value.Type{Kind: value.List, Elem: typed(value.String)}, value.Value{})
	add("tags", &value.Type{Kind: value.Map, Elem: typed(value.String)}, value.OfMap([]string{"via"}, []value.Value{s("app")}))
	refunds := record(field("amount", typed(value.Int)), field("customer", typed(value.String)), field("device", record(field("model", typed(value.String)), field("os", typed(value.String)))))
	return &expr.Scope{
		Zone:    time.FixedZone("", 5*3600),
		Inputs:  []expr.Input{{Name: "orders", Row: orders, Key: []int{0}}, {Name: "refunds", Row: refunds, Key: []int{1}}, {Name: "stock", Row: record()}},
		Sources: []int{0},
		Vars:    []expr.Var{{Name: "before", Type: typed(value.Decimal)}, {Name: "optout", Type: record(field("listed", typed(value.Bool)))}},
		Reads:   expr.NewReads(),
	}, env
}

func compile(t testing.TB, scope *expr.Scope, text string) *expr.Expr {
	t.Helper()
	e, problems := scope.Compile(text)
	if len(problems) > 0 {
		t.Fatalf("%s: %v", text, problems)
	}
	return e
}
