# Include PGXS, and make it work where the toolchain that built the server is
# absent.  Without a server only the targets that need one fail, so that
# "make demo" and "make test" can go and get it.

PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))

# Debian ships PGXS with the client, and so perhaps without the headers.
SJ_HEADER := $(wildcard $(shell $(PG_CONFIG) --includedir-server 2>/dev/null)/postgres.h)

ifeq ($(and $(PGXS),$(SJ_HEADER)),)

.PHONY: all install installcheck uninstall clean
all install installcheck uninstall:
	@echo 'No PostgreSQL server headers were found through "$(PG_CONFIG)".' >&2
	@echo 'Set PG_CONFIG=/path/to/pg_config, or install them; on Debian and Ubuntu:' >&2
	@echo '    sudo apt-get install postgresql-server-dev-all' >&2
	@exit 1

else

sj_have = $(shell command -v $(firstword $(1) :none) 2>/dev/null)

# Bitcode for JIT inlining is optional, and needs the server's own clang.
ifeq ($(call sj_have,$(shell sed -n 's/^CLANG = //p' $(dir $(PGXS))../Makefile.global)),)
override with_llvm = no
endif

include $(PGXS)

ifeq ($(call sj_have,$(CC)),)
CC = cc
endif

# PostgreSQL 18 passes on this warning option, which gcc has only from 14.
SJ_NEW_WARNING = $(filter -Wmissing-variable-declarations,$(CFLAGS))
ifneq ($(SJ_NEW_WARNING),)
ifneq ($(shell $(CC) $(SJ_NEW_WARNING) -E -x c /dev/null >/dev/null 2>&1 || echo unknown),)
override CFLAGS := $(filter-out $(SJ_NEW_WARNING),$(CFLAGS))
endif
endif

# Searched last, so it supplies only the headers that this system lacks.
override CPPFLAGS += -idirafter $(SJ_ROOT)/mk/include

# Out of tree, look for sources only: VPATH would also find the objects of an
# in-tree build, which may be for another server.
override VPATH =
srcdir = $(SJ_ROOT)
vpath %.c $(SJ_ROOT)
vpath %.control $(SJ_ROOT)

SJ_OBJ_DIRS = $(sort $(dir $(OBJS)))
$(SJ_OBJ_DIRS):
	@mkdir -p $@

# Say so before the compiler trips over some unrelated difference.
ifeq ($(filter $(MAJORVERSION),$(PG_VERSIONS)),)
.PHONY: unsupported-server
$(OBJS) $(OBJS:.o=.bc): unsupported-server
unsupported-server:
	$(error pg_semijoin supports PostgreSQL $(firstword $(PG_VERSIONS)) to $(lastword $(PG_VERSIONS)),\
		but "$(PG_CONFIG)" belongs to $(VERSION). Set PG_CONFIG=/path/to/pg_config)
endif

# PGXS tracks no header dependencies.
$(OBJS) $(OBJS:.o=.bc): $(wildcard $(addprefix $(SJ_ROOT)/src/,*/*.h */*/*.h */*.def)) | $(SJ_OBJ_DIRS)

# The stamp on parallel plans changes with any source file.
SJ_SOURCES = $(addprefix $(SJ_ROOT)/,$(call sj_files,src/*.c src/*/*.[ch] src/*/*/*.[ch] src/*/*.def))
src/planner/stamp.o src/planner/stamp.bc: $(SJ_SOURCES)
src/planner/stamp.o src/planner/stamp.bc: override CPPFLAGS += \
	-DSJ_SOURCES_CHECKSUM='"$(firstword $(shell cat $(SJ_SOURCES) | cksum))"'

# Tells regression tests where test/ is.
installcheck: export SJ_ROOT := $(SJ_ROOT)

endif

.PHONY: clean-build
clean: clean-build
clean-build:
	rm -rf build
