PACKAGES += libpq-dev
pgsql_LIBS := -lpq
