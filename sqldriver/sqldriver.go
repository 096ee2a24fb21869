// Package sqldriver registers Tenon with database/sql, as a database that reads files:
//
//	import _ "github.com/tenon/tenon/sqldriver"
//
//	db, err := sql.Open("tenon", "orders=sales/*.parquet&rates=rates.xlsx")
//
// The data source is a URL's query, which names tables, and may be empty, since a statement can name a file itself.
// For other settings, or tables in memory, see [tenon.DB.Connector].
package sqldriver

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"

	"github.com/tenon/tenon"
)

func init() { sql.Register("tenon", files{}) }

type files struct{}

func (f files) Open(source string) (driver.Conn, error) {
	connector, err := f.OpenConnector(source)
	if err != nil {
		return nil, err
	}
	return connector.Driver().Open("")
}

func (files) OpenConnector(source string) (driver.Connector, error) {
	named, err := url.ParseQuery(source)
	db, tables := tenon.New(tenon.Config{}), map[string]tenon.Source{}
	for name, paths := range named {
		if tables[name] = db.Scan(paths[0], tenon.ReadOptions{}); len(paths) > 1 || paths[0] == "" {
			err = errors.ErrUnsupported
		}
	}
	if err != nil { // which is not passed on, since it may quote a password
		return nil, errors.New("tenon: the data source must be like orders=orders.csv&rates=rates.xlsx, with each name once, and escaped as a URL's query is")
	}
	return db.Connector(tables), nil
}
