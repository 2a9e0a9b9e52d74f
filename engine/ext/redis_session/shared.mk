PACKAGES += libhiredis-dev
redis_session_LIBS := -lhiredis
