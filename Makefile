# make, make install, make installcheck and make uninstall are plain PGXS and
# honour PG_CONFIG.  The other targets are in mk/; see docs/internals/development.md.

EXTENSION = pg_semijoin
MODULE_big = pg_semijoin
PG_VERSIONS = 14 15 16 17 18

# The directory of this file, which is not the current one in an out-of-tree
# build (make -f /path/to/Makefile).
SJ_ROOT := $(patsubst %/,%,$(dir $(firstword $(MAKEFILE_LIST))))
sj_files = $(patsubst $(SJ_ROOT)/%,%,$(sort $(wildcard $(addprefix $(SJ_ROOT)/,$(1)))))

SJ_VERSION := $(shell sed -n "s/^default_version *= *'\(.*\)'/\1/p" $(SJ_ROOT)/pg_semijoin.control)
OBJS = $(patsubst %.c,%.o,$(call sj_files,src/*.c src/*/*.c src/*/*/*.c))
DATA = $(call sj_files,pg_semijoin--*.sql)
PG_CPPFLAGS = -I$(SJ_ROOT)/src -DSJ_VERSION='"$(SJ_VERSION)"'

REGRESS = setup $(filter-out setup,$(basename $(notdir $(call sj_files,sql/*.sql))))
REGRESS_OPTS = --inputdir=$(SJ_ROOT) --encoding=UTF8 --no-locale

ISOLATION = $(basename $(notdir $(call sj_files,test/isolation/specs/*.spec)))
ISOLATION_OPTS = --inputdir=$(SJ_ROOT)/test/isolation --encoding=UTF8 --no-locale \
	--launcher='$(SJ_ROOT)/test/isolation/launch $(bindir)/psql force'

# The scenarios start servers of their own.  Root may not, and they would not find
# an extension that a package's build has only put under DESTDIR.
ifeq ($(filter 0,$(shell id -u))$(DESTDIR),)
TAP_TESTS = 1
endif
PROVE_TESTS = test/clusters/t/*.pl
override PROVE_FLAGS += -I test/clusters/lib

PG_CONFIG ?= pg_config

include $(SJ_ROOT)/mk/pgxs.mk
include $(filter-out %/pgxs.mk,$(sort $(wildcard $(SJ_ROOT)/mk/*.mk)))
