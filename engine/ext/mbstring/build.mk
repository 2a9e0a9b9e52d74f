PACKAGES += unicode-data libonig-dev
# Oniguruma has a regcomp() of its own, which other libraries must not get in place of libc's.
LIBS += -lc -lonig
