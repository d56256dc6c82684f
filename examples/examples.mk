# Programs to learn from. Their source is installed with the manual.
nobase_dist_doc_DATA = examples/fortran/seat.f90 examples/mpi/gpu-node.erf \
	examples/mpi/hello.c examples/mpi/laptop.erf examples/mpi/pi.c examples/mpi/split.c examples/mpi/where.c \
	examples/pmix/seats.c examples/python/seat.py

noinst_PROGRAMS = examples/pmix/seats
examples_pmix_seats_LDADD = $(PMIX_LIBS)

# MPI programs are built by the MPI library's own wrapper, where there is one.
MPI_BUILD = $(AM_V_CCLD)$(MKDIR_P) $(@D) && $(MPICC) -std=c11 -O2 -g $(WARNINGS) -o $@ $<
MPI_EXAMPLES = examples/mpi/hello examples/mpi/split examples/mpi/where
CLEANFILES += $(MPI_EXAMPLES)
if HAVE_MPI
all-local: $(MPI_EXAMPLES)
endif
examples/mpi/hello: examples/mpi/hello.c
	$(MPI_BUILD)
examples/mpi/split: examples/mpi/split.c librankseat.la
	$(MPI_BUILD) -I$(srcdir)/shim -L.libs -lrankseat -Wl,-rpath,'$(abs_builddir)/.libs'
examples/mpi/where: examples/mpi/where.c
	$(MPI_BUILD) -fopenmp
