PACKAGES += unicode-data libonig-dev
LIBS += -l:libonig.a
