pdo_pgsql_LIBS := -lpq
pdo_pgsql_NEEDS := pdo pgsql
