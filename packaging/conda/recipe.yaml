# For rattler-build. packaging/build runs it.
context:
  version: 0.2.0

package:
  name: rankseat
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - autoreconf --install
    # hwloc.pc asks for libxml2's, which only a static link needs.
    - export HWLOC_CFLAGS="-I$PREFIX/include" HWLOC_LIBS="-L$PREFIX/lib -lhwloc"
    # The examples are installed as source, so an MPI library of the build machine is of no use.
    - ./configure --prefix="$PREFIX" ac_cv_prog_MPICC=
    - make -j "$CPU_COUNT" install
    - rm "$PREFIX"/lib/librankseat*.la

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
    - autoconf
    - automake
    - libtool
    - make
    - pkg-config
  host:
    - jansson
    - libevent
    - libhwloc
    # A PMIx 6 server cannot form groups with the older clients in MPI libraries.
    - libpmix-devel 5.*
    - libsqlite
  run_exports:
    - ${{ pin_subpackage('rankseat', upper_bound='x') }}

tests:
  - script:
      - rankseat --version | grep -F ${{ version }}
      - rankseat run -n 2 -O true

about:
  summary: MPI launcher that puts each rank on its cores, GPUs and memory, and proves it
  license: BSD-3-Clause
  license_file: LICENSE
