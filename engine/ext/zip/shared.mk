PACKAGES += libzip-dev
zip_LIBS := -lzip
