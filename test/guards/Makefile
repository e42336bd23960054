MODULES = stand_in
override with_llvm = no
override CC = cc
override CFLAGS = -fPIC

VPATH := $(dir $(firstword $(MAKEFILE_LIST)))
PG_CPPFLAGS = -idirafter $(VPATH)../../mk/include

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
