PACKAGES += unicode-data libonig-dev
LIBS += -lonig
