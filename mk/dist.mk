# make dist    the committed sources, as an archive for PGXN, in build/

# PGXN wants three parts to a version, and the extension has two.
SJ_RELEASE = $(shell sed -n 's/^  "version": "\(.*\)",/\1/p' $(SJ_ROOT)/META.json)
SJ_DIST = $(EXTENSION)-$(SJ_RELEASE)

.PHONY: dist
dist:
	$(if $(filter $(SJ_VERSION).%,$(SJ_RELEASE)),,\
		$(error META.json has version $(SJ_RELEASE), but $(EXTENSION).control has $(SJ_VERSION)))
	@mkdir -p build
	git -C $(SJ_ROOT) archive --prefix=$(SJ_DIST)/ -o '$(CURDIR)/build/$(SJ_DIST).zip' HEAD
