simplexml_LIBS := -lxml2
simplexml_FLAGS := -isystem /usr/include/libxml2
simplexml_NEEDS := libxml
