# Fills the universe with Rmpi's workers, and prints the CPUs that the kernel allows each process.
library(Rmpi)
cpus <- function() sub(".*\t", "", grep("^Cpus_allowed_list", readLines("/proc/self/status"), value = TRUE))
mpi.spawn.Rslaves(nslaves = mpi.universe.size() - 1, quiet = TRUE, needlog = FALSE)
mpi.bcast.Robj2slave(cpus)
cat("manager on ", cpus(), ", workers on ", paste(unlist(mpi.remote.exec(cpus())), collapse = " "), "\n", sep = "")
invisible(mpi.close.Rslaves(dellog = FALSE))
mpi.quit()
