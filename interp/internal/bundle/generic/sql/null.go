// Package sql gives a body to the generic of the standard database/sql.
package sql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"reflect"
)

// A Null is a T that may be NULL.
type Null[T any] struct {
	V     T
	Valid bool
}

// Value returns n as a driver takes it.
func (n Null[T]) Value() (driver.Value, error) {
	if !n.Valid {
		return nil, nil
	}
	var value any = n.V
	held := reflect.ValueOf(value)
	if valuer, ok := value.(driver.Valuer); ok && (held.Kind() != reflect.Pointer || !held.IsNil()) {
		var err error
		if value, err = valuer.Value(); err != nil {
			return nil, err
		}
	}
	return driver.DefaultParameterConverter.ConvertValue(value)
}

// Scan sets n to a column's value.
func (n *Null[T]) Scan(value any) error {
	if value == nil {
		*n = Null[T]{}
		return nil
	}
	n.Valid = true
	// Package sql offers its conversions only through a query.
	db := sql.OpenDB(constant{value: value})
	err := errors.Unwrap(db.QueryRow("").Scan(&n.V))
	_ = db.Close() // constant's Close cannot fail
	return err
}

// A constant is a database that answers every query with one value.
type constant struct{ value any }

func (c constant) Connect(context.Context) (driver.Conn, error) { return c, nil }
func (constant) Driver() driver.Driver                          { return nil }
func (constant) Prepare(string) (driver.Stmt, error)            { return nil, errors.ErrUnsupported }
func (constant) Begin() (driver.Tx, error)                      { return nil, errors.ErrUnsupported }
func (constant) Close() error                                   { return nil }
func (constant) Columns() []string                              { return []string{"value"} }

func (c constant) QueryContext(context.Context, string, []driver.NamedValue) (driver.Rows, error) {
	return c, nil
}

func (c constant) Next(row []driver.Value) error {
	row[0] = c.value
	return nil
}
