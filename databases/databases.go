// Package databases lets a program's queries read and write PostgreSQL, MySQL and SQLite. Import it for that effect alone:
//
//	import _ "github.com/tenon/tenon/databases"
//
// A program that does not has none of their drivers linked in.
package databases

import (
	"github.com/tenon/tenon/internal/database"
	"github.com/tenon/tenon/internal/database/mysql"
	"github.com/tenon/tenon/internal/database/postgres"
	"github.com/tenon/tenon/internal/database/sqlite"
)

func init() {
	database.Register(database.PostgreSQL, postgres.Connect)
	database.Register(database.MySQL, mysql.Connect)
	database.Register(database.SQLite, sqlite.Connect)
}
