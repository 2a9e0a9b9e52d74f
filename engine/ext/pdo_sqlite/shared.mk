pdo_sqlite_LIBS := -lsqlite3
pdo_sqlite_NEEDS := pdo sqlite3
