# glmnet's or ranger's curves for every fold of a table.
# The arguments are timing.R, TABLE.csv, the file for the curves, and the job's settings as JSON.

arguments <- commandArgs(trailingOnly = TRUE)
source(arguments[1])
table <- read.csv(arguments[2])
job <- jsonlite::fromJSON(arguments[4])
X <- as.matrix(table[startsWith(names(table), "x")])

# Times × rows × penalties. survfit() would refit coxph for each penalty, at many times the cost.
breslow <- function(y, known, new) {
  order <- order(y[, "time"])
  ends <- y[order, "time"]
  events <- y[order, "status"]
  firsts <- match(ends, ends)
  passed <- findInterval(job$times, ends) + 1
  vapply(seq_len(ncol(known)), function(k) {
    at_risk <- rev(cumsum(rev(exp(known[order, k]))))
    exp(-tcrossprod(c(0, cumsum(events / at_risk[firsts]))[passed], exp(new[, k])))
  }, matrix(0, length(passed), nrow(new)))
}

cox_lasso <- function(X, y, new) {
  count <- length(job$path)
  fit <- glmnet::glmnet(
    X, y, "cox",
    nlambda = count, lambda.min.ratio = job$path[count], cox.ties = "efron"
  )
  slopes <- as.matrix(fit$beta)
  # The path ends early once the fit stops changing.
  breslow(y, X %*% slopes, new %*% slopes)[, , pmin(seq_len(count), ncol(slopes))]
}

survival_forest <- function(X, y, new) {
  # Few times make it quicker. It counts all later events at the last one, so that must come later.
  times <- unique(c(job$times, seq(max(job$times), max(y[, "time"]), length.out = 6)))
  fit <- ranger::ranger(
    x = X, y = y, num.trees = job$trees, mtry = job$tried, min.bucket = 15, time.interest = times,
    oob.error = FALSE, num.threads = 1, seed = 1, verbose = FALSE
  )
  t(predict(fit, new, num.threads = 1)$survival[, seq_along(job$times)])
}

# glmnet refuses times of 0.
ends <- pmax(table$time, min(table$time[table$time > 0], job$times) / 2)
y <- survival::Surv(ends, table$status)
one_fold <- function(test) {
  get(job$model)(X[!test, , drop = FALSE], y[!test], X[test, , drop = FALSE])
}

repeats <- table[startsWith(names(table), "fold")]
folds <- do.call(c, lapply(repeats, function(own) lapply(sort(unique(own)), `==`, own)))
invisible(one_fold(folds[[1]])) # Untimed, so that it does not pay for loading its packages.
runs <- 0
spent <- timed({
  start <- proc.time()
  while (runs == 0 || sum((proc.time() - start)[1:2]) < job$shortest) {
    curves <- lapply(folds, one_fold)
    runs <- runs + 1
  }
})
writeBin(as.double(unlist(curves, use.names = FALSE)), arguments[3])
announce(list(cpu = spent$usage$cpu / runs))
