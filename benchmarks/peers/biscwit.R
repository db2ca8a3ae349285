# Usage: Rscript biscwit.R TIMING.R DIARIES.csv PEOPLE
# BISCWIT's protocol for the first few people, with psych and rsample. Items are standardised by
# their training rows. It is timed twice: with one bestScales() for each window and number of items,
# the plain way to use psych, and with one for each window, whose items are then cut to size.

arguments <- commandArgs(trailingOnly = TRUE)
source(arguments[1])
suppressPackageStartupMessages({
  library(psych)
  library(rsample)
})
options(mc.cores = 1)
diaries <- read.csv(arguments[2])
items <- grep("^item", names(diaries), value = TRUE)
people <- head(split(diaries[c(items, "y")], diaries$person), as.integer(arguments[3]))
counts <- unique(c(seq(3, length(items), 3), length(items)))
LARGEST_R <- 0.9999

best_items <- function(train, count) {
  # psych keeps one item more than it is asked for.
  found <- suppressMessages(bestScales(train, criteria = "y", n.item = count - 1, cut = 0))
  kept <- sub("^-", "", found$best.keys[[1]])
  correlations <- found$R[kept]
  correlations[order(-abs(correlations))]
}

WEIGHTINGS <- list(
  each_count = function(train, counts) lapply(counts, best_items, train = train),
  each_window = function(train, counts) lapply(counts, head, x = best_items(train, max(counts)))
)

predicted <- function(weights, train, new) {
  known <- scale(train[names(weights)])
  unseen <- scale(new[names(weights)], attr(known, "scaled:center"), attr(known, "scaled:scale"))
  own <- drop(known %*% weights)
  slope <- cov(own, train$y) / var(own)
  mean(train$y) + slope * (drop(unseen %*% weights) - mean(own))
}

window_z <- function(window, weighting) {
  train <- analysis(window)
  new <- assessment(window)
  if (sd(new$y) == 0 || sd(train$y) == 0) {
    return(rep(NA, length(counts)))
  }
  vapply(weighting(train, counts), function(weights) {
    prediction <- predicted(weights, train, new)
    if (sd(prediction) == 0) 0 else atanh(max(-LARGEST_R, min(LARGEST_R, cor(prediction, new$y))))
  }, numeric(1))
}

protocol <- function(rows, weighting) {
  parts <- initial_time_split(rows, prop = 0.75)
  train <- training(parts)
  windows <- rolling_origin(train, initial = ceiling(nrow(train) / 3), assess = 5, skip = 1)
  curve <- rowMeans(sapply(windows$splits, window_z, weighting), na.rm = TRUE)
  count <- counts[which.max(curve)]
  prediction <- predicted(best_items(train, count), train, testing(parts))
  list(n_items = count, probability = pmin(1, pmax(0, prediction)))
}

invisible(best_items(people[[1]], 3)) # Untimed: loads psych's code.
for (way in names(WEIGHTINGS)) {
  run <- timed(lapply(people, protocol, WEIGHTINGS[[way]]))
  announce(c(run$usage, way = way, list(people = run$value)))
}
