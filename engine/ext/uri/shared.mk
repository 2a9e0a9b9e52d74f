PACKAGES += liburiparser-dev libidn2-dev
uri_LIBS := -luriparser -lidn2
