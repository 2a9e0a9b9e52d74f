PACKAGES += libsqlite3-dev
sqlite3_LIBS := -lsqlite3
