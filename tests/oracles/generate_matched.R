# Writes matched sets and their conditional logistic regressions by survival in this folder:
#   Rscript tests/oracles/generate_matched.R
# Each file's first line names the package version that made it.

library(survival)
folder <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))

save <- function(table, name) {
  file <- file(file.path(folder, paste0(name, ".csv")), "w")
  writeLines(paste("# survival", packageVersion("survival")), file)
  write.csv(table, file, row.names = FALSE, quote = FALSE)
  close(file)
}

set.seed(15)
designs <- list(
  pairs = cbind(rep(2, 40), 1), controls = cbind(sample(2:5, 30, TRUE), 1),
  several = cbind(sample(5:12, 12, TRUE), sample(1:4, 12, TRUE))
)
cohorts <- list()
fits <- list()
for (design in names(designs)) {
  sizes <- designs[[design]]
  set <- rep(seq_len(nrow(sizes)), sizes[, 1])
  case <- as.integer(ave(set, set, FUN = seq_along) <= sizes[set, 2])
  n <- length(set)
  cohort <- data.frame(
    design, set, case, a = round(3 * rnorm(nrow(sizes))[set] + rnorm(n) + 0.8 * case, 2),
    b = round(50 + 10 * rnorm(n) - 4 * case), c = rbinom(n, 1, 0.3 + 0.2 * case)
  )[sample(n), ]
  fit <- clogit(case ~ a + b + c + strata(set), cohort, control = coxph.control(eps = 1e-11))
  efron <- update(fit, method = "efron")
  cohorts[[design]] <- cohort
  fits[[design]] <- data.frame(
    design, coef = coef(fit), error = sqrt(diag(vcov(fit))), loglik = fit$loglik[2],
    concordance = concordance(fit)$concordance, efron = coef(efron)
  )
}
save(do.call(rbind, cohorts), "matched_cohorts")
save(do.call(rbind, fits), "clogit")
