# Archives, of which little is used: loading these libraries would take a third of start-up. Their symbols stay
# hidden, since Apache may load other versions of them.
PACKAGES += libssl-dev nettle-dev libdeflate-dev libcrypt-dev libargon2-dev librhash-dev
LIBS += -l:libcrypto.a -l:libnettle.a -l:libdeflate.a -l:libcrypt.a -l:libargon2.a -l:librhash.a
# Not ALL, which would also hide a sanitizer's malloc.
LIBS += -Wl,--exclude-libs,libcrypto.a:libnettle.a:libdeflate.a:libcrypt.a:libargon2.a:librhash.a
