# Held-out scores of cv.glmnet and of the capped recipe, for prediction.py.
# Arguments: a table of y and the markers, a table of folds (one column a repeat), the output.
suppressMessages(library(glmnet))
paths <- commandArgs(TRUE)
given <- as.matrix(read.csv(paths[1], header = FALSE))
y <- given[, 1]
folds <- as.matrix(read.csv(paths[2], header = FALSE))
set.seed(0)
out <- NULL
for (r in seq_len(ncol(folds))) for (k in unique(folds[, r])) {
  train <- folds[, r] != k
  x <- given[, -1]
  for (j in which(colSums(is.na(x)) > 0)) x[is.na(x[, j]), j] <- median(x[train, j], na.rm = TRUE)
  tuned <- suppressWarnings(cv.glmnet(x[train, ], y[train], family = "binomial"))
  path <- tuned$glmnet.fit
  kept <- which(path$beta[, max(which(cummax(path$df) <= 8))] != 0)
  # glmnet needs two columns, and ignores a constant one.
  small <- cbind(x[, kept, drop = FALSE], 0)
  ridge <- glmnet(small[train, ], y[train], family = "binomial", alpha = 0, lambda = 0.1)
  out <- rbind(out, data.frame(
    r = r, k = k, y = y[!train],
    glmnet = drop(predict(tuned, x[!train, ], s = "lambda.min")),
    glmnet_size = tuned$nzero[[which(tuned$lambda == tuned$lambda.min)]],
    capped = drop(predict(ridge, small[!train, ])), capped_size = length(kept)
  ))
}
write.csv(out, paths[3], row.names = FALSE)
