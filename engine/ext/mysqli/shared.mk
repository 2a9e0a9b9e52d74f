PACKAGES += libmariadb-dev
mysqli_LIBS := -lmariadb
