pdo_mysql_LIBS := -lmariadb
pdo_mysql_NEEDS := pdo mysqli
