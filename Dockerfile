# The official PostgreSQL image with pg_semijoin installed and preloaded:
#
#   docker build -t pg_semijoin --build-arg PG_MAJOR=18 .
#   docker run -e POSTGRES_PASSWORD=secret pg_semijoin
ARG PG_MAJOR=18

FROM postgres:${PG_MAJOR} AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends gcc libc6-dev make "postgresql-server-dev-$PG_MAJOR"
COPY . /pg_semijoin
RUN make -C /pg_semijoin install DESTDIR=/installed with_llvm=no

FROM postgres:${PG_MAJOR}
COPY --from=build /installed/usr /usr
CMD ["postgres", "-c", "shared_preload_libraries=pg_semijoin"]
