# Stands in for libpmix-devel, which a partial mirror of conda-forge may lack. The headers are those
# of the PMIx 5.0.3 inside conda-forge's Open MPI 5.0.5; the library is conda-forge's libpmix.
package:
  name: libpmix-devel
  version: 5.0.3

build:
  script:
    - mkdir -p "$PREFIX/include" "$PREFIX/lib/pkgconfig"
    - cp "$BUILD_PREFIX"/include/pmix*.h "$PREFIX/include"
    - sed "s|$BUILD_PREFIX|$PREFIX|g" "$BUILD_PREFIX/lib/pkgconfig/pmix.pc" >"$PREFIX/lib/pkgconfig/pmix.pc"

requirements:
  build:
    - openmpi 5.0.5.*
  run:
    - libpmix >=5.0.8,<6
  run_exports:
    - libpmix >=5.0.8,<6
