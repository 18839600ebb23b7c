# Writes cox_band_cohort.csv and cox_band.csv. Run it in this folder: Rscript generate_bands.R
library(survival)
set.seed(1)
n <- 40
cohort <- data.frame(a = round(rnorm(n), 2), b = round(rnorm(n, 5, 2), 2))
cohort$time <- ceiling(10 * rexp(n, exp(0.7 * cohort$a)))  # whole numbers, so there are ties
cohort$status <- rbinom(n, 1, 0.75)
points <- data.frame(a = c(-1.5, 0, 2), b = c(5, 2, 8))
curves <- summary(survfit(coxph(Surv(time, status) ~ a + b, cohort), points), times = 8)
points$log_hazard_error <- c(curves$std.err / curves$surv / curves$cumhaz)

write_oracle <- function(table, name) {
  file <- file(name, "w")
  writeLines(paste("#", R.version.string, "with survival", packageVersion("survival")), file)
  write.csv(table, file, row.names = FALSE)
  close(file)
}
write_oracle(cohort, "cox_band_cohort.csv")
write_oracle(points, "cox_band.csv")
