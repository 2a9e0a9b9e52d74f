PACKAGES += libboost-context-dev
LIBS += -l:libboost_context.a
# Archives, so that no C++ library is loaded at start-up.
ENGINE_OBJECTS += $(BUILD)/objects/engine/base/digits.o
LIBS += -l:libdouble-conversion.a -l:libsupc++.a
PACKAGES += libdouble-conversion-dev libfast-float-dev
