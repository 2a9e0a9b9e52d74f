PACKAGES += libssl-dev
openssl_LIBS := -lcrypto
