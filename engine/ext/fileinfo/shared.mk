PACKAGES += libmagic-dev
fileinfo_LIBS := -lmagic
