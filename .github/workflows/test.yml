name: test

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: PostgreSQL ${{ matrix.pg }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        pg: [14, 15, 16, 17, 18]
    env:
      PG: ${{ matrix.pg }}
      SELF_CHECKS: ${{ matrix.pg == 18 && '-DUSE_ASSERT_CHECKING' || '' }}
    steps:
      - uses: actions/checkout@v4
      - name: Install PostgreSQL
        run: |
          sudo apt-get update
          sudo apt-get install -y postgresql-common
          sudo /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y
          sudo apt-get install -y libipc-run-perl "postgresql-$PG" "postgresql-server-dev-$PG"
      - uses: mamba-org/setup-micromamba@v2
      - run: make test NEEDS=tap COPT="-Werror $SELF_CHECKS"

  checks:
    name: ${{ matrix.target }}
    runs-on: ubuntu-24.04
    container: debian:12 # some servers are built from Debian's source package
    timeout-minutes: 50
    strategy:
      fail-fast: false
      matrix:
        target:
          - test-memory SERVER=sanitize GENERATOR='--seed 2 --queries 4000'
          - test-core SERVER=assert
          - test-sqlsmith SERVER=sanitize
          - test-surroundings SERVER=assert
          - test-growth
          - test-upgrade NEEDS=tap
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates gcc git make
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: make ${{ matrix.target }} COPT=-Werror

  lint:
    runs-on: ubuntu-24.04
    container: debian:12 # other releases of clang-format lay code out differently
    timeout-minutes: 30
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates gcc git make
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: make lint
