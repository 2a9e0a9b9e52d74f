PACKAGES += libboost-context-dev
LIBS += -l:libboost_context.a
