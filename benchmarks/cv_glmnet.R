# Times cv.glmnet on the files that lasso.py wrote to a folder, and writes back its path.
suppressMessages(library(glmnet))
setwd(commandArgs(trailingOnly = TRUE))
rows <- read.table("rows")
x <- matrix(readBin("x", "double", file.size("x") / 8), nrow(rows), byrow = TRUE)
seconds <- Inf
for (run in 1:4) {
  time <- system.time(fit <- cv.glmnet(x, rows[[1]], family = "binomial", foldid = rows[[2]]))
  seconds <- min(seconds, time[["user.self"]] + time[["sys.self"]])
}
writeBin(c(rbind(fit$lambda, as.matrix(coef(fit$glmnet.fit)))), "path")
cat(seconds)
