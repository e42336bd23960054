# make test-upgrade               pg_upgrade from UPGRADE_FROM to UPGRADE_TO
#
# It needs two servers.  The rest of test/clusters is part of make test.

UPGRADE_FROM = 15
UPGRADE_TO = 18

.PHONY: test-upgrade
test-upgrade:
	@$(SJ_ROOT)/test/clusters/upgrade $(UPGRADE_FROM) $(UPGRADE_TO)
