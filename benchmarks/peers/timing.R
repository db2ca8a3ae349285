# Times a computation, children included, and prints the line that harness/sides.py reads.

Sys.setenv(TZ = "UTC") # Otherwise R asks the system for it, noisily.

timed <- function(computation) {
  spent <- system.time(value <- computation)
  cpu <- sum(spent[c("user.self", "sys.self", "user.child", "sys.child")])
  list(value = value, usage = list(cpu = cpu, wall = spent[["elapsed"]]))
}

announce <- function(measurement) {
  cat("\nMEASURED ", jsonlite::toJSON(measurement, auto_unbox = TRUE, digits = NA), "\n", sep = "")
  flush(stdout())
}

# On Debian's reference BLAS, R's kernel models take three times as long, which would flatter us.
if (!grepl("openblas|mkl|blis|flexiblas", extSoftVersion()[["BLAS"]], ignore.case = TRUE)) {
  stop("R needs an optimised BLAS for a fair comparison; on Debian, install libopenblas0-serial")
}
