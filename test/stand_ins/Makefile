# Small libraries that play the part of other extensions, of the clock, or of another build of ours.
MODULES = coordinator deparser slow_clock stand_in unstamped
override with_llvm = no
override CC = cc
override CFLAGS = -fPIC

VPATH := $(dir $(firstword $(MAKEFILE_LIST)))
PG_CPPFLAGS = -idirafter $(VPATH)../../mk/include

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
