PACKAGES += libedit-dev
readline_LIBS := -ledit
