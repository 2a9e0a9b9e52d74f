PACKAGES += libxslt1-dev
xsl_LIBS := -lxml2 -lxslt -lexslt
xsl_FLAGS := -isystem /usr/include/libxml2
xsl_NEEDS := libxml dom
