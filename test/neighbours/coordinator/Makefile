MODULES = coordinator
override with_llvm = no
override CC = cc
override CFLAGS = -fPIC

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
